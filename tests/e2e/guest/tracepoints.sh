# A tracepoint's fields, followed, cast and in the words of its print format.
# shellcheck disable=SC2016 # the backquotes are a refusal's

source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	fixture values/tracepoint-calls "$CC" -O2 -D_GNU_SOURCE values/tracepoint_calls.c
}

# watch SYSTEM/EVENT ARGS FILTER
watch() {
	mkdir "$1/entry" || fail "$(<"$MNT/errors")"
	put "$1/entry/args" "$2" || fail "$(<"$MNT/errors")"
	put "$1/entry/filter" "$3" || fail "$(<"$MNT/errors")"
}

# assert_gave SYSTEM/EVENT LINE...: an interrupt's hit, which the filter would reject, may be missed.
assert_gave() {
	assert_lines "$(fields "$1/entry/log" | sed '/^# missed/d')" "${@:2}"
}

test_fields_are_followed_cast_and_named() { # needs: btf
	local own='comm == tp-user' state=sock/inet_sock_set_state reason='' dropped='' port
	hide_debug_files
	mount_probefs
	cd "$MNT/tracepoint" || return
	busybox ip link set lo up
	! grep -q ' reason;' "$TRACEFS/events/skb/kfree_skb/format" ||
		reason=reason:name dropped=' reason=NO_SOCKET'

	watch syscalls/sys_enter_write 'buf:string[count] count' "$own && count == 13"
	watch sched/sched_process_exec 'filename:bytes past=filename[4000]' 'comm == tracepoint-call'
	watch syscalls/sys_enter_execve argv:strings "$own"
	watch syscalls/sys_enter_connect 'uservaddr:sockaddr uservaddr->sa_family' "$own"
	watch tcp/tcp_probe 'saddr:sockaddr data_len' 'data_len == 5'
	watch skb/kfree_skb "((struct sk_buff *)skbaddr)->len $reason" 'len == 341'
	watch $state 'saddr:ip oldstate newstate:name ((struct tcp_sock *)skaddr)->bytes_acked' \
		'oldstate == TCP_ESTABLISHED && newstate == TCP_FIN_WAIT1 && bytes_acked == 6'
	assert_contains "$(<$state/entry/info)" 'kernel filter: all'
	put $state/entry/by newstate
	watch sched/sched_switch 'prev_comm prev_state:name' 'prev_comm == tp-user && prev_state & X|Z'
	# Only the kernel's types have the values for these words.
	watch timer/hrtimer_start 'mode:name delay=(expires - softexpires)' "$own && delay == 4321"

	port=$("$FIXTURES/values/tracepoint-calls")
	assert_gave syscalls/sys_enter_write 'buf="cold.txt\x00more" count=13'
	assert_match "$(fields sched/sched_process_exec/entry/log)" '^filename="2f .* 6c 6c 73 00" past=\?$'
	assert_gave syscalls/sys_enter_execve 'argv={"/no/such","-l"}'
	assert_gave syscalls/sys_enter_connect "uservaddr=127.0.0.1:$port sa_family=2"
	assert_gave tcp/tcp_probe "saddr=127.0.0.1:$port data_len=5"
	assert_gave skb/kfree_skb "len=341$dropped"
	assert_gave $state 'saddr=127.0.0.1 oldstate=1 newstate=TCP_FIN_WAIT1 bytes_acked=6'
	assert_contains "$(<$state/entry/log.json)" '"oldstate":1,"newstate":"TCP_FIN_WAIT1"'
	assert_match "$(<$state/entry/top)" '^ *1 +(newstate=)?TCP_FIN_WAIT1$'
	wait_until grep -q prev_state sched/sched_switch/entry/log
	assert_gave sched/sched_switch 'prev_comm="tp-user" prev_state=Z'
	assert_gave timer/hrtimer_start 'mode=REL delay=4321'

	put sched/sched_switch/entry/filter 'prev_state == R+ || prev_state == R'
	assert_refused EINVAL put skb/kfree_skb/entry/args skbaddr:name
	assert_contains "$REFUSAL" 'the print format has no words for skbaddr'
	assert_refused EINVAL put $state/entry/args '((struct tcp_sock *)skaddr)->acked'
	assert_contains "$REFUSAL" 'has no member `acked`'
}

test_a_system_calls_pointers_need_no_types() {
	hide_debug_files
	[[ ! -d /sys/kernel/btf ]] || mount -t tmpfs none /sys/kernel/btf
	mount_probefs
	cd "$MNT/tracepoint" || return
	busybox ip link set lo up
	watch syscalls/sys_enter_openat 'dfd filename:string' 'dfd == -77'
	watch syscalls/sys_enter_connect uservaddr:sockaddr 'comm == tp-user'
	assert_refused ENODATA put syscalls/sys_enter_connect/entry/args 'uservaddr->sa_family'
	assert_contains "$REFUSAL" 'there is neither BTF nor a debug file'

	local port
	port=$("$FIXTURES/values/tracepoint-calls")
	assert_gave syscalls/sys_enter_openat 'dfd=-77 filename=?' 'dfd=-77 filename="cold.txt"'
	assert_gave syscalls/sys_enter_connect "uservaddr=127.0.0.1:$port"
}
