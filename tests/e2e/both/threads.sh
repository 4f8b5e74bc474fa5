# Processes whose first thread leaves, or whose second calls execve.
source "$CHECKOUT/tests/lib/threads.sh"

fixtures() {
	build_threads
}

setup() {
	mount_probefs
}

test_a_process_lives_on_without_its_first_thread() {
	local tick objects probe
	cp "$THREADS" .
	start_calls ./threads
	tick=$MNT/pid/$PID/exe/tick
	objects=$(ls "$MNT/pid/$PID")
	mkdir "$tick/entry@before"
	tell tick 1
	end_first_thread

	assert grep -qx "$PID" <(ls "$MNT/pid")
	assert_eq "$(ls -I 'libgcc_s*' "$MNT/pid/$PID")" "$objects"
	mkdir "$MNT/bin$TMP/threads/tick/entry"
	echo "pid $PID" >"$MNT/bin$TMP/threads/tick/entry/scope"
	tell tick 2
	assert_eq "$(fields "$MNT/bin$TMP/threads/tick/entry/log")" n=2

	# Only the process still knows where its file is.
	rm threads
	mkdir "$tick"/entry@{after,stack}
	echo user >"$tick/entry@stack/stack"
	echo 0 >"$tick/entry@before/enable"
	echo 1 >"$tick/entry@before/enable"
	tell tick 3
	assert_lines "$(fields "$tick/entry@before/log")" n={1..3}
	assert_eq "$(fields "$tick/entry@after/log")" n=3
	assert_match "$(fields "$tick/entry@stack/log")" '^n=3 stack="([^"]*;)?work;tick"$'
	for probe in "$tick"/entry@*; do
		assert_eq "$(value_of "$probe/stats" state)" on
	done

	stop_calls
	assert_eq "$(value_of "$tick/entry@after/stats" reason)" 'its process has ended'
}

test_a_call_in_which_the_first_thread_leaves_is_unpaired() {
	local probe=$MNT/bin$THREADS/serve_second/call
	mkdir "$probe"
	start_calls "$THREADS"
	tell on-first 1
	assert_eq "$(value_of "$probe/stats" unpaired)" 0
	end_first_thread
	assert_eq "$(value_of "$probe/stats" unpaired)" 1
}

# On one CPU, two threads' hits follow each other under the same id.
test_a_scope_follows_a_thread_that_takes_the_id_of_the_first() {
	local tick
	start_calls taskset -c 0 "$THREADS"
	tick=$MNT/pid/$PID/exe/tick/entry
	mkdir "$tick"
	tell on-first 1 exec 2 exec 3
	# The thread that is left has only inherited its events, which an older kernel can lose sight of.
	end_first_thread
	if grep -q 'before Linux 6.12' "$tick/info"; then
		assert_contains "$(value_of "$tick/stats" reason)" 'have all exited' 'write 1 to enable'
	else
		assert has_value "$tick/stats" state on
	fi
	echo 0 >"$tick/enable"
	echo 1 >"$tick/enable"
	tell tick 4
	assert_lines "$(fields "$tick/log")" n={1..4}
	assert has_value "$tick/stats" state on
}
