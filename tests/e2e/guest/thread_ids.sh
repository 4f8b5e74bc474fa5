# Kernel probes on threads whose ids change, or mean nothing to the daemon.
source "$CHECKOUT/tests/lib/threads.sh"
source "$CHECKOUT/tests/lib/namespaces.sh"
source "$CHECKOUT/tests/lib/spellings.sh"

fixtures() {
	build_threads
}

setup() {
	hide_debug_files
}

test_execve_from_a_second_thread_is_one_call() {
	local execve=$MNT/kernel/${SYSCALL}_execve probe
	mount_probefs
	start_calls "$THREADS"
	mkdir "$execve"/call{,@tid,@scope}
	echo "tid == $PID" >"$execve/call@tid/filter"
	echo "pid $PID" >"$execve/call@scope/scope"
	tell exec 1
	for probe in "$execve"/call{,@tid,@scope}; do
		assert_match "$(grep ' threads ' "$probe/log" | cut -d' ' -f4-)" \
			"^$PID [^ ]+ filename=[^ ]+ argv=[^ ]+ envp=[^ ]+ ret=(0x)?0 duration=[0-9]+\$"
	done
	assert_eq "$(value_of "$execve/call@scope/stats" unpaired)" 0
}

test_a_thread_outside_the_pid_namespace_has_its_name() {
	local probe=$MNT/tracepoint/sched/sched_process_exec/entry
	mount_in_pid_namespace
	mkdir "$probe"
	echo filename >"$probe/args"
	echo 'filename ~ "*/threads"' >"$probe/filter"
	nsenter --target "$DAEMON" --pid "$THREADS" </dev/null >/dev/null
	"$THREADS" </dev/null >/dev/null
	assert_lines "$(cut -d' ' -f3 "$probe/log")" threads threads
}
