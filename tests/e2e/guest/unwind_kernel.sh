# From a probe on the kernel into a program that has no frame pointers.
source "$CHECKOUT/tests/lib/unwound.sh"

fixtures() {
	build_unwound
}

test_a_kprobe_and_a_tracepoint_have_the_programs_frames_and_the_kernels_threads_none() {
	local program=$FIXTURES/unwound/plain call=$MNT/tracepoint/syscalls/sys_enter_getppid/entry
	local inner=$MNT/kernel/__task_pid_nr_ns/entry work=$MNT/tracepoint/workqueue/workqueue_execute_start/entry
	local user="$MAIN;enters_kernel;libc" probe
	hide_debug_files
	mount_probefs
	for probe in "$call" "$inner"; do
		mkdir "$probe"
		echo 'comm == "plain"' >"$probe/filter"
		echo both >"$probe/stack"
	done
	start_unwound "$program" enters_kernel
	check_both_walks "$call" "$user"
	assert_match "$(stacks_of "$inner" | grep getppid | uniq -c)" "^ +2 $user;[^[]*sys_getppid;__task_pid_nr_ns\$"

	with_user_stack "$work"
	wait_until has_lines "$work/log" 1
	assert_eq "$(grep -o ' stack=.*' "$work/log" | sort -u)" ' stack=""'
}

test_a_thread_without_code_or_without_memory_is_said_to_lack_frames() {
	local signal=$MNT/tracepoint/signal/signal_deliver/entry gone=$MNT/kernel/exit_files/entry probe
	hide_debug_files
	mount_probefs
	for probe in "$signal" "$gone"; do
		with_user_stack "$probe"
		echo 'comm == "plain"' >"$probe/filter"
	done
	"$FIXTURES/unwound/plain" calls_null </dev/null >/dev/null
	assert_eq "$(stacks_of "$signal")" '[truncated];[unknown]'
	assert_match "$(stacks_of "$gone")" '^\[truncated\];(libc;)?_[eE]xit$'
}
