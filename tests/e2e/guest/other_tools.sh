# Other tools' programs and perf events, and the hits that they make the kernel skip.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	fixture other_tool "$CC" -O2 other_tool.c
}

setup() {
	hide_debug_files
	mount_probefs
	ulimit -l unlimited # Linux 5.10 charges all of root's maps and programs to it
	start_calls "$FIXTURES/other_tool"
}

# tally PROBE: `EVENTS MISSED`.
tally() {
	echo "$(value_of "$1/stats" events) $(value_of "$1/stats" missed)"
}

# A system call's event and an ordinary tracepoint take different ways through the kernel.
test_nobody_hides_hits_from_anybody() {
	local event id probe programs
	for event in syscalls/sys_enter_prctl task/task_rename; do
		id=$(<"$TRACEFS/events/$event/id") probe=$MNT/tracepoint/$event/entry
		mkdir "$probe"
		echo "pid $PID" >"$probe/scope"
		tell watch "$id" rename 4 report 0
		assert_eq "$REPLY" 4
		tell mute "$id" rename 10 report 0
		assert_eq "$REPLY" 4
		assert_eq "$(grep -c ' other_tool ' "$probe/log")" 14
		assert has_value "$probe/stats" missed 0
	done

	for ((programs = 2; programs < 64; programs++)); do
		tell mute "$id"
	done
	assert_refused ENOSPC mkdir "$probe@more"
	assert_contains "$REFUSAL" 'task/task_rename has 64 BPF programs'
}

# The kernel handles no kprobe within another, and runs no program within a system call on a map.
test_events_and_missed_hits_add_up() {
	local point update=$MNT/kernel/array_map_update_elem
	local print=$MNT/tracepoint/bpf_trace/bpf_trace_printk/entry
	mkdir "$update"/{entry,return,call} "$print" "$print@elsewhere"
	echo "pid $$" >"$print@elsewhere/scope"
	tell run 3 nest 20 update 100 run 4
	for point in entry return call; do
		assert_eq "$point $(tally "$update/$point")" "$point 7 120"
	done
	assert_eq "$(tally "$print")" '7 20'
	assert_eq "$(tally "$print@elsewhere")" '0 0'
	assert_eq "$(awk '$2 == "missed" { sum += $3 } END { print sum }' "$update/entry/log")" 120

	echo 0 | tee "$update/entry/enable" >"$print/enable"
	tell run 1 nest 1 update 1
	echo 1 | tee "$update/entry/enable" >"$print/enable"
	tell run 1 nest 2 update 3
	assert_eq "$(tally "$update/entry")" '8 125'
	assert_eq "$(tally "$print")" '8 22'

	# Loading a program that prints has enabled this.
	echo 0 >"$TRACEFS/events/bpf_trace/bpf_trace_printk/enable"
	: >"$TRACEFS/trace"
}
