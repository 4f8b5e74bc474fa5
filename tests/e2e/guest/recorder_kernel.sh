# The flight recorder and waiting readers, for probes in the kernel.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
}

# A record takes 104 to 200 bytes. So 640 overflow the ring, 240 do not wake the daemon, and 80 fit in
# the quarter that is free when it is woken.
test_a_tracepoint_with_a_kernel_stack_keeps_the_newest() {
	local probe=$MNT/tracepoint/syscalls/sys_enter_write/entry count=0 end writes lost
	hide_debug_files
	mount_probefs -o buffer=64K
	mkdir "$probe"
	echo 'comm == "calls"' >"$probe/filter"
	echo kernel >"$probe/stack"
	for end in {240..640..80}; do
		writes=()
		for (( ; count < end; count++)); do
			writes+=(write "$count")
		done
		wait_until has_nothing_due
		"$CALLS" pin 0 "${writes[@]}"
	done
	cat "$probe/log" >out
	assert_match "$(head -n 1 out)" '^# lost [0-9]+$'
	read -r _ _ lost <out
	assert_eq "$(grep -o ' count=[^ ]*' out)" "$(seq -f ' count=%g' "$lost" 639)"
	assert test "$lost" -le 440
	assert_contains "$(tail -n 1 out)" ' stack="'
}

# Each stack of the tracepoint is one call of the walker, where no other program can run.
test_a_waiting_reader_is_told_of_misses_that_no_event_follows() {
	local traced=$MNT/tracepoint/task/task_rename/entry walker=$MNT/kernel/get_perf_callchain/entry round
	hide_debug_files
	mount_probefs
	mkdir "$traced"
	echo 'newcomm == "marked"' >"$traced/filter"
	echo kernel >"$traced/stack"
	mkdir "$walker"
	follow "$walker" out
	for round in 1 2; do
		"$CALLS" name marked
		wait_until has_lines out "$round"
	done
	assert_lines "$(<out)" '# missed 1' '# missed 1'
}
