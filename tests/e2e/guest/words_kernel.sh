# The kernel's errors, flags, system calls and addresses in words.
source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	fixture words_calls "$CC" -O2 values/words_calls.c
	! has x86 || fixture words_calls32 "$CC" -O2 -m32 values/words_calls.c \
		-idirafter "/usr/include/$("$CC" -print-multiarch)"
}

# watch PROBE ARGS FILTER
watch() {
	mkdir "$1"
	put "$1/args" "$2" || fail "$(<"$MNT/errors")"
	put "$1/filter" "comm ~ words_calls* && ($3)" || fail "$(<"$MNT/errors")"
	assert_contains "$(<"$1/info")" 'kernel filter: all'
}

# assert_each PROBE LINE...: each of the programs gave these fields.
assert_each() {
	local wanted=()
	for _ in "${PROGRAMS[@]}"; do
		wanted+=("${@:2}")
	done
	assert_lines "$(fields "$1/log" | sed 's/ duration=.*//; s/|O_LARGEFILE//')" "${wanted[@]}"
}

# A 32-bit program has other numbers for its system calls.
test_words_in_functions_and_tracepoints() { # needs: btf
	local open=kernel/do_filp_open/call connect=kernel/security_socket_connect/entry program
	local state=tracepoint/sock/inet_sock_set_state/entry calls=tracepoint/raw_syscalls/sys_enter/entry
	local signal=tracepoint/signal/signal_generate/entry
	PROGRAMS=("$FIXTURES/words_calls")
	! has x86 || PROGRAMS+=("$FIXTURES/words_calls32")
	hide_debug_files
	mount_probefs
	cd "$MNT" || return
	busybox ip link set lo up
	[[ -d ${open%/*} ]] || open=kernel/do_file_open/call
	watch $open 'flags=op->open_flag:flags(O_) ret:errno' 'flags & O_CREAT && ret == -ENOENT'
	watch $connect 'address:sockaddr[addrlen]' 'address == 127.0.0.0/8 || address == /no/socket'
	watch $state 'daddr:ip daddr_v6:ip oldstate:enum(TCP_LISTEN) bit=(1<<newstate):flags(TCPF_LISTEN)' \
		'daddr == 127.0.0.2 && bit & TCPF_SYN_SENT'
	watch $calls id:syscall 'id == getppid'
	watch $signal sig:signal 'sig == SIGUSR1'
	for program in "${PROGRAMS[@]}"; do
		"$program"
	done
	assert_each $open 'flags=O_WRONLY|O_CREAT|O_DIRECT ret=-ENOENT'
	assert_each $connect address=127.0.0.2:9 'address="/no/socket"'
	assert_each $state 'daddr=127.0.0.2 daddr_v6=::ffff:127.0.0.2 oldstate=TCP_CLOSE bit=TCPF_SYN_SENT'
	assert_each $calls id=getppid
	assert_each $signal sig=SIGUSR1
}
