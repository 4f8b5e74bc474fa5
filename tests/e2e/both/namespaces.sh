# probefs in a pid or time namespace, where the kernel's records have the host's ids and times.
source "$CHECKOUT/tests/lib/threads.sh"
source "$CHECKOUT/tests/lib/namespaces.sh"

fixtures() {
	build_calls
	build_threads
}

test_in_a_pid_namespace_only_the_calls_of_exited_threads_are_unpaired() {
	local probe=$MNT/bin$THREADS/serve_second/call inner
	mount_in_pid_namespace
	mkdir "$probe"
	mkfifo idle
	"$THREADS" <>idle >said &
	echo on-first 1 >idle
	wait_until has_lines said 2
	start_calls nsenter --target "$DAEMON" --pid "$THREADS"
	tell on-first 1
	assert_eq "$(value_of "$probe/stats" unpaired)" 0

	inner=$(child_of "$PID")
	mkdir "$MNT/pid/$(local_id "$inner")/exe/tick/call"
	tell on-first 5 on-first 0
	wait_until has_exited "$inner"
	assert_eq "$(value_of "$probe/stats" unpaired)" 1
	assert_eq "$(cut -d' ' -f4-7 "$MNT/pid/$(local_id "$inner")/exe/tick/call/log")" "$inner tick/call n=5 ret=5"
}

test_a_process_outside_the_pid_namespace_gets_no_other_ones_frames() {
	local probe=$MNT/bin$THREADS/tick/entry
	mount_in_pid_namespace
	mkdir "$probe"
	echo user >"$probe/stack"
	nsenter --target "$DAEMON" --pid "$THREADS" 1 </dev/null >/dev/null
	"$THREADS" 2 </dev/null >/dev/null
	nsenter --target "$DAEMON" --pid unshare --pid --fork "$THREADS" 3 </dev/null >/dev/null
	assert_match "$(fields "$probe/log")" \
		$'^n=1 stack="[^"]*main;tick"\nn=2 stack="\\[truncated\\];\\[unknown\\]"\nn=3 stack="[^"]*main;tick"$'
}

test_the_proc_of_another_pid_namespace_is_refused() {
	assert_contains "$(refute unshare --pid --fork "$PROBEFS" "$MNT" 2>&1)" \
		'/proc does not show this pid namespace' --mount-proc
}

# check_times SECONDS: with that offset.
check_times() {
	local add=$MNT/bin$CALLS/add said start end before after time wall
	unshare --time --fork --monotonic="$1" "$PROBEFS" -o "cachedir=$INDEX_CACHE" "$MNT"
	watch_mount
	mkdir "$add/entry"
	start=$(date +%s -d '1 second ago')
	said=$(nsenter --target "$DAEMON" --time "$CALLS" print clock add-one 1 print clock)
	end=$(date +%s -d '1 second')
	read -r before after <<<"${said//$'\n'/ }"
	assert_eq "$(fields "$add/entry/log")" 'a=1 b=100'
	read -r time _ <"$add/entry/log"
	assert test "${before/./}" -le "${time/./}"
	assert test "${time/./}" -le "${after/./}"
	wall=$(date +%s -d "$(sed -E 's/.*"wall":"([^"]*)".*/\1/' "$add/entry/log.json")")
	assert test "$start" -le "$wall"
	assert test "$wall" -le "$end"

	mkdir "$add"/entry@{earlier,later}
	echo "time < ${after}s" >"$add/entry@earlier/filter"
	echo "time > ${after}s" >"$add/entry@later/filter"
	"$CALLS" add-one 2
	assert_silent cat "$add/entry@earlier/log"
	assert_eq "$(fields "$add/entry@later/log")" 'a=2 b=100'
	unmount_probefs
}

test_times_are_those_of_the_daemons_time_namespace() {
	local now
	check_times 1000000
	now=$("$CALLS" print clock)
	check_times $((-${now%.*} / 2))
}
