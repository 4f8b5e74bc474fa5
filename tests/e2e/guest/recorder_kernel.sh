# The flight recorder and waiting readers, for probes in the kernel.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
}

# A record with its stack is under 200 bytes, so 80 fit in the quarter of a ring that is free when
# the daemon is woken. Without a stack it is at least 56, so 1,280 overflow the ring.
test_a_tracepoint_and_a_kernel_stack_keep_the_newest() {
	local first count writes probe lost
	local traced=$MNT/tracepoint/syscalls/sys_enter_write/entry stacked=$MNT/kernel/ksys_write/entry
	hide_debug_files
	mount_probefs -o buffer=64K
	mkdir "$traced" "$stacked"
	echo count >"$traced/args"
	echo count=arg3:u64 >"$stacked/args"
	echo kernel >"$stacked/stack"
	for probe in "$traced" "$stacked"; do
		echo 'comm == "calls"' >"$probe/filter"
	done
	for ((first = 0; first < 1280; first += 80)); do
		writes=()
		for ((count = first; count < first + 80; count++)); do
			writes+=(write "$count")
		done
		"$CALLS" pin 0 "${writes[@]}"
		wait_until has_nothing_due
	done
	for probe in "$traced" "$stacked"; do
		cat "$probe/log" >out
		assert_match "$(head -n 1 out)" '^# lost [0-9]+$'
		read -r _ _ lost <out
		assert_eq "$(tail -n +2 out | cut -d ' ' -f 6)" "$(seq -f count=%g "$lost" 1279)"
		assert test "$lost" -le 1080
	done
	assert_contains "$(tail -n 1 out)" ';ksys_write"'
}

# Each record of the tracepoint calls the probed helper once, where no other program can run.
test_a_waiting_reader_is_told_of_misses_that_no_event_follows() {
	local traced=$MNT/tracepoint/task/task_rename/entry helper=$MNT/kernel/bpf_ringbuf_query/entry round
	hide_debug_files
	mount_probefs
	mkdir "$traced"
	echo 'newcomm == "marked"' >"$traced/filter"
	mkdir "$helper"
	follow "$helper" out
	for round in 1 2; do
		"$CALLS" name marked
		wait_until has_lines out "$round"
	done
	assert_lines "$(<out)" '# missed 1' '# missed 1'
}
