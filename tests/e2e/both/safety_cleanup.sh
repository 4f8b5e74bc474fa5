# However the daemon ends, it leaves nothing behind, and it touches nothing of anybody else's.
# timeout: 900
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
}

mount_with_a_reader() {
	mount_calls
	mkdir "$ADD/entry"
	follow "$ADD/entry" /dev/null 2>/dev/null
	READER=$!
}

assert_all_gone() {
	wait_for_daemon
	wait_until has_exited "$READER"
	wait_until is_unmounted
	wait_until is_clean
}

test_a_crash_leaves_nothing_and_readers_return() {
	mount_with_a_reader
	echo "pid $$" >"$ADD/entry/scope"
	mkdir "$ADD/call"
	kill -ABRT "$DAEMON"
	assert_all_gone
}

test_the_next_start_cleans_up_after_a_dead_supervisor() {
	local dead
	mount_with_a_reader
	kill -KILL "$(supervisor_of "$DAEMON")" "$DAEMON"
	wait_for_daemon
	wait_until has_exited "$READER"
	refute is_clean
	dead=$OWNER
	"$PROBEFS" "$MNT"
	watch_mount
	assert_eq "$(kernel_state "$dead")" ''
	unmount_probefs
	refute is_mounted "$MNT"
}

is_waiting_for_the_supervisor() {
	! has_no_events && grep -qs unix_ "/proc/$DAEMON/task/"*/stack
}

# The kernel warns if a process is killed while it makes an instance.
test_the_supervisor_makes_the_instances_and_is_not_needed_for_it() {
	local supervisor
	mount_calls
	cat "$ADD/info" >/dev/null
	supervisor=$(supervisor_of "$DAEMON")
	kill -STOP "$supervisor"
	mkdir "$ADD/entry" 2>/dev/null &
	wait_until is_waiting_for_the_supervisor
	assert_lacks "$(kernel_state "$OWNER")" instance
	kill -KILL "$DAEMON"
	kill -CONT "$supervisor"
	wait_for_daemon
	wait_until has_exited "$supervisor"
	assert is_clean

	mount_calls
	kill -KILL "$(supervisor_of "$DAEMON")"
	mkdir "$ADD/entry"
	"$CALLS" add 1
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 0)"
}

test_lazy_unmount_and_an_aborted_connection() {
	mount_with_a_reader
	umount --lazy "$MNT"
	assert_all_gone

	mount_with_a_reader
	mkdir connections
	mount -t fusectl fusectl connections
	echo 1 >"connections/$(stat -c %Ld "$MNT")/abort"
	umount connections
	assert_all_gone
}

test_killed_at_random_moments() {
	local round worker span
	span=250
	[[ ! -v GUEST ]] || span=4000
	RANDOM=6
	for ((round = $(sized 200 4); round; round--)); do
		mount_calls -o buffer=64K
		while churn "$ADD/entry" && churn "$ADD/call"; do :; done 2>/dev/null &
		worker=$!
		sleep "$((RANDOM % span))e-3"
		kill -KILL "$DAEMON"
		wait_for_daemon
		wait "$worker" || true
		wait_until is_unmounted
		wait_until is_clean
	done
}
