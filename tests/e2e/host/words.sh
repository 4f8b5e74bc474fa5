# The types that show a value in words, and the filters that take those words.
source "$CHECKOUT/tests/lib/values.sh"

PROGRAMS=(words)
! has x86 || PROGRAMS+=(words32)

build_go() {
	GOCACHE=$FIXTURES/values/go-cache go build -o "$OUT" "$1"
}

fixtures() {
	local build=("$CC" -O2 -fno-eliminate-unused-debug-types values/words.c values/words_other.c)
	fixture values/words "${build[@]}" -g
	! has x86 || fixture values/words32 "${build[@]}" -g -m32 -idirafter "/usr/include/$("$CC" -print-multiarch)"
	fixture values/words_bare "${build[@]}"
	fixture values/words_go build_go values/words.go
}

setup() {
	mount_probefs
	cd "$MNT/bin$FIXTURES/values/words" || return
}

# make_probe FUNC/POINT ARGS [SETTING TEXT]
make_probe() {
	mkdir "$1"
	put "$1/args" "$2" || fail "$(<"$MNT/errors")"
	(($# == 2)) || put "$1/$3" "$4" || fail "$(<"$MNT/errors")"
}

# assert_filters FUNC/POINT ARGS SHARE {FILTER KEPT}...: SHARE of each filter runs in the kernel, and
# it keeps the calls that KEPT lists, counted from 1.
assert_filters() {
	local point=$1 args=$2 share=$3 cases=("${@:4}") i all
	make_probe "$point" "$args"
	for ((i = 0; i < ${#cases[@]}; i += 2)); do
		make_probe "$point@k$i" "$args" filter "${cases[i]}"
	done
	"$FIXTURES/values/words"
	mapfile -t all < <(fields "$point/log")
	for ((i = 0; i < ${#cases[@]}; i += 2)); do
		local wanted=() call
		echo "${cases[i]}"
		for call in ${cases[i + 1]}; do
			wanted+=("${all[call - 1]}")
		done
		assert_lines "$(fields "$point@k$i/log")" "${wanted[@]}"
		assert_contains "$(<"$point@k$i/info")" "kernel filter: $share"
		[[ $share != all ]] || assert_eq "$(value_of "$point@k$i/stats" records)" ${#wanted[@]}
	done
	rmdir "$point" "$point"@*
}

test_errors_have_names_in_every_type() {
	local program upper=''
	[[ $(uname -m) != ppc64le ]] || upper=ffffffff # it extends an int's sign in the register
	for program in "${PROGRAMS[@]}"; do
		assert_recorded "$program" fail_int/return ret:errno ret={3,-ENOENT,-ERESTARTSYS,-4095,-4096}
		assert_recorded "$program" fail_unsigned/call ret:errno \
			ret={3,-ENOENT,-ERESTARTSYS,-4095,4294963200}
	done
	assert_recorded words fail_pointer/call ret:errno ret={0x3,-ENOENT,-ERESTARTSYS,-4095,0xfffffffffffff000}
	! has x86 || assert_recorded words32 fail_pointer/return ret:errno ret={0x3,-ENOENT,-ERESTARTSYS,-4095,0xfffff000}
	assert_recorded words_bare fail_int/return ret:errno ret={0x3,-ENOENT,-ERESTARTSYS,-4095,"0x${upper}fffff000"}
	assert_recorded words_bare fail_pointer/return ret:errno \
		ret={0x3,-ENOENT,-ERESTARTSYS,-4095,0xfffffffffffff000}
}

test_signals_system_calls_enums_and_flags_have_names() {
	local program
	for program in "${PROGRAMS[@]}"; do
		assert_recorded "$program" signalled/entry 'sig:signal call:SYSCALL' \
			'sig=SIGKILL call=openat' 'sig=SIGRTMIN+1 call=write' 'sig=0 call=9999'
		assert_recorded "$program" opened/entry 'flags:flags(O_)' flags=O_RDONLY 'flags=O_WRONLY|O_CREAT|O_TRUNC' \
			'flags=O_RDWR|O_SYNC|O_CLOEXEC' 'flags=O_RDONLY|O_DSYNC|O_DIRECTORY|0x40000000'
	done
	assert_recorded words mapped/entry 'prot:flags(PROT_) flags:flags( map_ ) clone:flags(CLONE_)' \
		'prot=PROT_NONE flags=MAP_PRIVATE|MAP_ANONYMOUS clone=CLONE_VM|CLONE_VFORK|SIGCHLD' \
		'prot=PROT_READ|PROT_WRITE flags=MAP_SHARED_VALIDATE clone=0'
	assert_recorded words staged/entry 'state:enum(state) level:enum(level_t) job:flags(JOB_) far=job:flags(FAR_)' \
		'state=STATE_LOST level=HIGH job=JOB_URGENT|JOB_LOCAL|JOB_LAST far=FAR_ONE|FAR_FOUR|0x80000000' \
		'state=7 level=LOW job=JOB_BOTH|0x40 far=FAR_ONE|0x42'
	assert_first words staged/entry 'level:enum(FAR_FOUR) job:flags(JOB_QUIET)' 'level=FAR_ONE job=JOB_URGENT|0x80000004'
	assert_first words_bare signalled/entry 'arg1:signal arg2:syscall' 'arg1=SIGKILL arg2=openat'
}

test_addresses_are_shown_as_they_are_written() {
	local each=('to=AF_NETLINK' 'to=127.0.0.1:80' 'to=[::1]:443' 'to="/run/a b\n"' 'to="@bus"' 'to=?')
	assert_recorded words met/entry 'peer->four:ip peer->sixteen:ip' 'four=127.0.0.1 sixteen=::1' \
		'four=10.1.2.3 sixteen=2001:db8::5' 'four=10.128.0.1 sixteen=::ffff:10.1.2.3'
	assert_first "${PROGRAMS[-1]}" met/entry 'peer->bytes:ip other:ip peer->port:be16 peer->sequence:be32' \
		'bytes=192.168.0.255 other=127.0.0.1 port=8080 sequence=16909188'
	assert_first words_bare met/entry 'a=+0(arg1):ip b=arg2:ip c=+24(arg1):be16' 'a=127.0.0.1 b=127.0.0.1 c=8080'
	assert_recorded words connected/entry to:sockaddr "${each[@]}" "${each[@]}"
	each[4]='to="@bu"'
	assert_recorded words_bare connected/entry 'to=arg1:sockaddr[arg2]' "${each[@]}" "${each[@]}"
	assert_first words_bare connected/entry 'to=+0(arg1):sockaddr' to=AF_NETLINK
	assert_recorded words_go main.reached/entry ip:ip ip=10.0.0.1 ip=fe80::1 'ip=?' 'ip=?'
	mkdir "$MNT/bin$FIXTURES/values/words_go/main.reached/entry"
	assert_refused EINVAL put "$MNT/bin$FIXTURES/values/words_go/main.reached/entry/args" host:ip
}

test_an_abstract_name_is_every_byte_within_its_length() {
	local program nuls
	nuls=$(printf '@%.0s' {1..99})
	for program in "${PROGRAMS[@]}"; do
		assert_recorded "$program" bound/entry 'to:sockaddr[size]' 'to=""' 'to="@"' 'to="@a"' 'to="@a@b"' \
			'to="@a@b\x80@\x01c"' 'to="@a@b\x80@\x01c'"$nuls"'z"'
	done
	assert_filters bound/entry 'to:sockaddr[size]' all 'to == @a' 3 'to == "@a@b"' 4
}

test_json_and_summaries_have_the_same_words() {
	make_probe connected/entry to:sockaddr by to
	make_probe opened/entry 'flags:flags(O_)' by flags
	make_probe fail_int/return ret:errno value ret
	make_probe fail_pointer/return ret:errno by ret
	make_probe met/entry 'peer->four:ip peer->sixteen:ip' by sixteen
	assert_refused EINVAL put fail_pointer/return/value ret
	assert_contains "$REFUSAL" 'ret is either an error or unsigned' :s64
	assert_refused EINVAL put met/entry/value four
	assert_contains "$REFUSAL" 'four is an address'
	"$FIXTURES/values/words"
	assert_lines "$(grep -v '^#' connected/entry/top | LC_ALL=C sort)" \
		'2 "/run/a b\n"' '2 "@bus"' '2 127.0.0.1:80' '2 ?' '2 AF_NETLINK' '2 [::1]:443'
	assert_contains "$(<opened/entry/top)" '1 O_WRONLY|O_CREAT|O_TRUNC'
	assert_contains "$(<fail_pointer/return/top)" '1 -ENOENT' '1 0x3'
	assert_contains "$(<met/entry/top)" '1 ::1' '1 2001:db8::5'
	assert_contains "$(<fail_int/return/top)" -8702
	assert_eq "$(jq -sc '[.[:6][].args.to]' connected/entry/log.json)" \
		'["AF_NETLINK","127.0.0.1:80","[::1]:443","/run/a b\n","@bus",null]'
	assert_eq "$(jq -sc '[.[].args.ret]' fail_int/return/log.json)" '[3,"-ENOENT","-ERESTARTSYS",-4095,-4096]'
	assert_eq "$(jq -sc '.[1].args' opened/entry/log.json met/entry/log.json)" '{"flags":"O_WRONLY|O_CREAT|O_TRUNC"}'
}

test_filters_take_names() {
	assert_filters fail_pointer/return ret:errno all \
		'ret == -ENOENT' 2 'ret < 0' '2 3 4' 'ret >= -ERESTARTSYS' '1 2 3 5'
	assert_filters fail_int/return ret:errno none 'ret ~ "-ERE*"' 3
	assert_filters signalled/entry 'sig:signal call:syscall' all \
		'sig == sigkill' 1 'sig == SIGRTMIN+1 && call == write' 2 'call ~ open*' 1
	assert_filters opened/entry 'flags:flags(O_)' all \
		'flags & O_CREAT' 2 'flags & O_RDONLY' '1 4' 'flags & O_SYNC' 3 'flags & O_DSYNC' '3 4' \
		'flags & (O_RDWR | O_WRONLY | O_DIRECTORY)' '2 3 4' 'flags == O_TRUNC|O_WRONLY|O_CREAT && pid > 0' 2 \
		'flags != "O_RDONLY|O_DSYNC|O_DIRECTORY|0x40000000"' '1 2 3'
}

test_filters_take_addresses() {
	assert_filters met/entry 'peer->four:ip peer->sixteen:ip other:ip' all \
		'four == 127.0.0.1' 1 'four != 10.0.0.0/9' '1 3' 'four == other' 1 'sixteen == ::1' 1 \
		'sixteen == 2001:db8::/33' 2 'sixteen == 10.1.2.3' 3
	assert_filters connected/entry to:sockaddr all \
		'to == 127.0.0.1:80' '2 8' 'to == [::1]:443 || to == AF_NETLINK' '1 3 7 9' 'to == 127.0.0.0/8' '2 8' \
		'to != ::1' '1 2 4 5 7 8 10 11' 'to == "/run/a b\n" || to == @bus' '4 5 10 11'
	assert_filters connected/entry to:sockaddr none 'to ~ "*:443" || to ~ /run/*' '3 4 9 10'
}

# assert_refusals FILE {TEXT REASON}...
assert_refusals() {
	local file=$1
	for ((i = 2; i < $#; i += 2)); do
		assert_refused EINVAL put "$file" "${@:i:1}"
		assert_contains "$REFUSAL" "${@:i+1:1}"
	done
}

# shellcheck disable=SC2016 # refusals quote with backticks
test_what_does_not_fit_is_refused() {
	mkdir staged/entry
	make_probe met/entry 'peer->four:ip peer->sixteen:ip other'
	make_probe signalled/entry 'sig:signal call:syscall flags=sig:flags(O_) plain=sig'
	assert_refusals staged/entry/args level:errno 'does not fit' real:signal 'does not fit' \
		level:be16 'does not fit' level:ip '4 or 16 bytes' job:sockaddr 'does not fit' \
		'job:enum(none)' 'no type `none`' 'job:enum(peer)' '`peer` is no enum' \
		'job:flags(NONE_)' 'no enumerator of the target begins with `NONE_`' \
		'job:flags(TWICE_)' 'TWICE_ONE and TWICE_OTHER are of different enums'
	assert_refusals met/entry/args peer:ip '4 or 16 bytes' peer:sockaddr 'begins with its family' \
		'peer:flags(O_)' 'does not fit'
	assert_refusals met/entry/filter 'four == ::1' 'never an IPv6 address' 'four == 127.0.0.256' 'is no address' \
		'four > 10.0.0.0' 'has no order' 'four == sixteen' 'of its type and size' 'other == four' 'of its type and size' \
		'other == 127.0.0.1' 'with :ip in args'
	assert_refusals signalled/entry/filter 'call == opnat' 'nearest names: openat' \
		'sig == SIGINT|SIGTERM' '| is no operator' 'flags & O_CREAT|O_TRUNK' 'O_TRUNK is not a value' \
		'flags & (O_CREAT' 'is not closed' 'flags & O_CREAT|' 'a value is missing' 'plain == SIGKILL' 'with :signal in args'
}
