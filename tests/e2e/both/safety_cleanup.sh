# However the daemon ends, it leaves nothing behind, and it touches nothing of anybody else's.
# Any daemon that starts or ends cleans up after the dead, which would hide a failure here.
# needs: quiet
# timeout: 900
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
	fixture safety_delete.so "$CC" -O2 -shared -fPIC safety_delete.c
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

# Fails if a daemon of another run on this machine has already cleaned up.
die_and_leave_probes() {
	local supervisor
	mount_with_a_reader
	supervisor=$(supervisor_of "$DAEMON")
	kill -KILL "$supervisor" "$DAEMON"
	wait_for_daemon
	wait_until has_ended "$supervisor"
	wait_until has_exited "$READER"
	! is_clean
}

test_the_next_start_cleans_up_after_a_dead_supervisor() {
	local dead
	wait_until die_and_leave_probes
	dead=$OWNER
	"$PROBEFS" "$MNT"
	watch_mount
	assert_silent kernel_state "$dead"
	unmount_probefs
	refute is_mounted "$MNT"
}

# mount_over_leftovers OWNER: fails if a daemon of another run on this machine cleaned up first.
mount_over_leftovers() {
	local event
	! is_mounted "$MNT" || unmount_probefs
	for event in first more_{1..200}; do
		assert define_event "p:probefs_$1/$event $CALLS:0"
	done
	touch pending
	DELETE=probefs_$1/first PENDING=$PWD/pending LD_PRELOAD=$FIXTURES/safety_delete.so mount_probefs
	[[ ! -e pending ]]
}

define_event() {
	echo "$1" >>"$TRACEFS/uprobe_events"
}

# The kernel resumes a list by counting its lines, so a deletion between two reads hides a line.
test_leftovers_are_found_in_a_list_that_changes_while_it_is_read() {
	local dead
	printf -v dead %08x $$
	wait_until mount_over_leftovers "$dead"
	assert_silent kernel_state "$dead"
}

is_waiting_for_the_supervisor() {
	! has_no_events && grep -qs unix_ "/proc/$DAEMON/task/"*/stack
}

# killed_during COMMAND...: with the supervisor held up, so that its part is still to do.
killed_during() {
	local supervisor
	supervisor=$(supervisor_of "$DAEMON")
	kill -STOP "$supervisor"
	refute "$@" 2>/dev/null &
	wait_until is_waiting_for_the_supervisor
	kill -KILL "$DAEMON"
	kill -CONT "$supervisor"
	wait $!
	wait_for_daemon
	wait_until has_exited "$supervisor"
	assert is_clean
}

# For a caller that has been killed, the kernel cannot take a breakpoint out.
test_what_a_kill_would_spoil_is_left_to_the_supervisor() {
	local untouched probe
	start_calls
	untouched=$(first_bytes "$PID")
	for probe in "$MNT/bin$CALLS/add/entry" "$MNT/pid/$PID/exe/add/entry"; do
		mount_probefs
		mkdir "$probe"
		refute test "$(first_bytes "$PID")" = "$untouched"
		killed_during rmdir "$probe"
		assert_eq "$(first_bytes "$PID")" "$untouched"
	done
	mount_calls
	killed_during mkdir "$ADD/entry"
}

test_the_daemon_goes_on_without_its_supervisor() {
	mount_calls
	kill -KILL "$(supervisor_of "$DAEMON")"
	mkdir "$ADD/entry"
	"$CALLS" add-one 0
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 0)"
	echo "pid $$" >"$ADD/entry/scope"
	"$CALLS" add-one 1
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 1 1)"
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

# Two shells, so that the kernel often has one's request waiting for the other's.
test_killed_at_random_moments() {
	local round point workers span untouched
	span=250
	[[ ! -v GUEST ]] || span=4000
	start_calls
	untouched=$(first_bytes "$PID")
	RANDOM=6
	for ((round = $(sized 200 4); round; round--)); do
		mount_calls -o buffer=64K
		workers=()
		for point in entry call; do
			while churn "$ADD/$point"; do :; done 2>/dev/null &
			workers+=($!)
		done
		sleep "$((RANDOM % span))e-3"
		kill -KILL "$DAEMON"
		wait_for_daemon
		wait "${workers[@]}" || true
		wait_until is_unmounted
		wait_until is_clean
		assert_eq "$(first_bytes "$PID")" "$untouched"
	done
}
