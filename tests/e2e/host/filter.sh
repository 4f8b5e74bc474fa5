# What a filter means, wherever it is evaluated.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

setup() {
	mount_calls
}

# check_filter FILTER COATS: which of paint()'s four calls pass. The kernel applies the filter, at
# an entry and at a call's end. With `stack` it cannot, and the daemon must find the same.
check_filter() {
	local probe
	echo "$1" >"$BIN/paint/entry/filter"
	echo "($1) || ret == 99" >"$BIN/paint/call/filter"
	echo "($1) || stack == none" >"$BIN/paint/entry@daemon/filter"
	"$CALLS" paint 1
	for probe in entry call entry@daemon; do
		assert_eq "$probe, $1: $(coats "$probe")" "$probe, $1: $2"
	done
}

coats() {
	sed -E 's/.* coats=([^ ]*).*/\1/' "$BIN/paint/$1/log" | xargs
}

test_numbers_and_logic() {
	mkdir "$BIN"/paint/{entry,call,entry@daemon}
	check_filter 'coats == 2' 2
	check_filter 'coats != 2' '1 3 -4'
	check_filter 'coats < 0' -4
	check_filter 'coats >= -4 && coats <= 1' '1 -4'
	check_filter 'coats > 0x2' 3
	check_filter 'coats & 1' '1 3'
	check_filter 'coats == 1 || coats > 1 && coats < 3' '1 2'
	check_filter '(coats == 1 || coats > 1) && coats > 2' 3
	check_filter '!(coats > 1)' '1 -4'
	check_filter 'coats == 4294967297' ''
	check_filter 'coats < 4294967296' '1 2 3 -4'
}

test_enums_strings_and_built_in_fields() {
	mkdir "$BIN"/paint/{entry,call,entry@daemon}
	check_filter 'colour == GREEN' '2 -4'
	check_filter 'colour > RED && colour != 5' 3
	check_filter 'name == "door"' 1
	check_filter 'name != "door"' '2 3 -4'
	check_filter 'name == "front door"' 3
	check_filter 'name ~ "*door"' '1 3'
	check_filter 'name ~ "[fg]??[ce]*"' '2 -4'
	check_filter 'name ~ "!door"' ''
	check_filter 'comm == "calls" && coats == 1' 1
	check_filter 'comm ~ "x*"' ''
	check_filter 'function == "paint" && coats == 2' 2
}

test_an_unreadable_value_passes_no_comparison() {
	mkdir "$BIN/greet/entry"
	echo 'name ~ "*"' >"$BIN/greet/entry/filter"
	"$CALLS" greet-at 8 greet hello
	assert_eq "$(fields "$BIN/greet/entry/log")" 'name="hello"'
}

test_thread_and_cpu() {
	local cpu
	mkdir "$ADD/entry"
	start_calls
	echo "tid == $PID" >"$ADD/entry/filter"
	tell add-one 1 thread 2 child 3
	assert_eq "$(fields "$ADD/entry/log")" 'a=1 b=100'
	read -r _ cpu < <("$CALLS" pin 1 print pid)
	echo "cpu == $cpu" >"$ADD/entry/filter"
	"$CALLS" hop 4
	assert_lines "$(fields "$ADD/entry/log")" 'a=1 b=100' 'a=3 b=100'
}

test_units_mean_the_same_time() {
	local limit probe limits=(500000000 500000000ns 500000us 500ms 0.5s)
	for limit in "${limits[@]}"; do
		probe=$BIN/nap/call@${limit/./_}
		mkdir "$probe"
		echo "duration > $limit && duration < 50s || ret < 0" >"$probe/filter"
	done
	"$CALLS" nap 0 nap 501 fail 5
	for limit in "${limits[@]}"; do
		assert_lines "$(timeless "$BIN/nap/call@${limit/./_}/log")" \
			'milliseconds=501 result=501 ret=501' 'milliseconds=0 result=-5 ret=-5'
	done
}

test_a_mistake_is_refused_with_its_position_and_the_fields() {
	local filter=$BIN/paint/entry/filter mistake
	mkdir "$BIN/paint/entry"
	echo 'coats == 2' >"$filter"
	assert_refused EINVAL put "$filter" 'coats > 1 && color == RED'
	assert_contains "$REFUSAL" color colour name coats
	assert_match "${REFUSAL#*EINVAL}" '\b14\b'
	assert_refused EINVAL put "$filter" 'colour == PINK'
	assert_contains "$REFUSAL" PINK GREEN
	for mistake in 'coats >' '(coats > 1' 'name == "door' 'name > 3' 'coats ~ "a*"' 'coats > 5kg' \
		'duration > 1ms' 'coats == 1 coats' 'coats == 99999999999999999999'; do
		assert_refused EINVAL put "$filter" "$mistake"
	done
	assert_eq "$(<"$filter")" 'coats == 2'
}

test_args_cannot_drop_a_field_that_the_filter_needs_unnoticed() {
	mkdir "$ADD/entry"
	echo 'a == 1' >"$ADD/entry/filter"
	assert_refused EINVAL put "$ADD/entry/args" b
	assert_contains "$REFUSAL" filter
	"$CALLS" add 3
	assert_eq "$(fields "$ADD/entry/log")" 'a=1 b=100'
}
