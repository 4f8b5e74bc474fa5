# What a span's events show of its start, and what filter, by and value make of that.
# shellcheck disable=SC2016 # $params and its like are probefs's words
source "$CHECKOUT/tests/lib/calls.sh"

STARTS=$FIXTURES/starts

# The two have the same addresses, and other names there.
fixtures() {
	fixture starts "$CC" -O0 -g -no-pie -fno-omit-frame-pointer starts.c
	fixture starts_renamed "$CC" -O0 -g -no-pie -fno-omit-frame-pointer \
		-Dfirst_job=wrong_first -Doutlive=wrong_outlive starts.c
}

setup() {
	mount_probefs
	cd "$MNT/bin$STARTS/finish" || return
}

# span FOLDER START [SETTING=TEXT...]
span() {
	local pair
	mkdir "$1"
	echo "bin$STARTS/$2" >"$1/since"
	for pair in "${@:3}"; do
		echo "${pair#*=}" >"$1/${pair%%=*}"
	done
}

# Without the C library's frames.
own_frames() {
	sed -E 's/(^|["; ])([^"; ]+;)*(main|opener);/\1\3;/g' "$@"
}

test_a_start_records_whatever_a_probe_there_could() {
	local opener main
	span entry@all open_wide/entry 'args=start.$params size' match=id
	span entry@chosen open_wide/entry match=id \
		'args=size=start.at.y size START.name:string start.id:x8 start.$arg1:s64 start.\7:u8'
	span entry@result open_wide/return 'args=start.ret n=start.$retval:x64' match=size=ret
	span entry@hit open_wide/entry match=id \
		'args=start.comm start.tid start.cpu at=start.time start.stack id'
	span entry@unseen open_wide/entry match=id 'by=start.comm start.tid start.pid' value=start.cpu
	read -r opener main < <("$STARTS")

	assert_lines "$(timeless entry@all/log)" \
		'start.id=2 start.name="two" start.at.x=5 start.at.y=6 start.colour=RED start.done=0x0 size=20' \
		'start.id=1 start.name="one" start.at.x=3 start.at.y=-4 start.colour=GREEN start.done=on_done size=10'
	assert_lines "$(timeless entry@chosen/log)" \
		'size=6 start.name="two" start.id=0x2 start.arg1=2 start.fetch6=7 size_2=20' \
		'size=-4 start.name="one" start.id=0x1 start.arg1=1 start.fetch6=7 size_2=10'
	assert_lines "$(timeless entry@result/log)" 'start.ret=20 n=0x14' 'start.ret=10 n=0xa'

	assert_lines "$(timeless entry@hit/log | sed -E 's/ at=[0-9]+\.[0-9]{9} / /' | own_frames)" \
		"start.comm=\"an opener\" start.tid=$opener start.cpu=1 start.stack=\"opener;second_job;open_wide\" id=2" \
		"start.comm=\"an opener\" start.tid=$opener start.cpu=1 start.stack=\"opener;first_job;open_wide\" id=1"
	[[ $(head -n 1 entry@hit/log) =~ ^([0-9]+)\.([0-9]+)\ 0\ starts\ $main\ .*\ at=([0-9]+)\.([0-9]+)\ .*=([0-9]+)$ ]]
	local -a part=("${BASH_REMATCH[@]}")
	assert_eq $((10#${part[1]}${part[2]} - 10#${part[3]}${part[4]})) "${part[5]}"
	assert_eq "$(jq -sc '.[1] | [.tid, (.args | keys_unsorted, .["start.tid"], (.at | type))]' \
		entry@hit/log.json)" \
		"[$main,[\"start.comm\",\"start.tid\",\"start.cpu\",\"at\",\"start.stack\",\"id\",\"duration\"],$opener,\"number\"]"

	assert_lines "$(timeless entry@unseen/log)" 'id=2 size=20' 'id=1 size=10'
	assert_eq "$(<entry@unseen/args)" 'id size'
	assert_eq "$(tops entry@unseen)" "2 an%20opener $opener $main"
}

test_the_kernel_filters_and_counts_by_the_fields_of_any_start() {
	local label
	local -A filters=(
		[number]='start.id < 0 || start.id == 2' [text]='start.name == "one" || start.tag == 110'
		[hit]='start.cpu != cpu && start.tid != tid && start.comm ~ "an op*" && size < 30
			&& start.time < time && duration > 0'
	)
	for label in "${!filters[@]}"; do
		span "entry@$label" 'open_*/entry' 'args=start.id start.name start.tag size' match=id \
			"filter=${filters[$label]}" by=start.name value=start.id
		assert_contains "$(<"entry@$label/info")" 'kernel filter: all' 'counted in the kernel'
	done
	span entry@stack 'open_*/entry' 'args=from=start.stack size' match=id \
		'by=start.comm from' value=size
	span entry@daemon 'open_*/entry' match=id 'filter=start.stack ~ "*;first_job;*"'
	"$STARTS" >/dev/null

	assert_lines "$(timeless entry@number/log)" 'start.id=2 start.name="two" start.tag=? size=20' \
		'start.id=-3 start.name=? start.tag=110 size=30'
	assert_lines "$(tops entry@number)" '2 "two"' '-3 ?'
	assert_lines "$(tops entry@text)" '1 "one"' '-3 ?'
	assert_lines "$(tops entry@hit)" '2 "two"' '1 "one"'
	assert_contains "$(<entry@stack/info)" 'counted in the kernel'
	assert_lines "$(sed -E 's/^an%20opener;(.*;)?opener;//' entry@stack/top)" 'open_narrow 30' \
		'second_job;open_wide 20' 'first_job;open_wide 10'
	assert_contains "$(<entry@stack/flame.svg)" '<title>second_job'
	assert_eq "$(timeless entry@daemon/log)" 'id=1 size=10'
}

test_a_stack_keeps_its_names_when_its_process_has_run_another_program() {
	span entry open_wide/entry 'args=start.stack id' match=id
	"$STARTS" outlive "$FIXTURES/starts_renamed" | cat
	assert_lines "$(timeless entry/log | own_frames)" \
		'start.stack="main;outlive;second_job;open_wide" id=2' \
		'start.stack="main;outlive;first_job;open_wide" id=1'
}
