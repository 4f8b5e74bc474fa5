# Whose hits a probe on the kernel takes: those in its scope, and all but probefs's own doing.
source "$CHECKOUT/tests/lib/family.sh"
source "$CHECKOUT/tests/lib/namespaces.sh"

fixtures() {
	build_calls
	build_family
}

setup() {
	hide_debug_files
	NOTES=$MNT/tracepoint/syscalls/sys_enter_fchdir/entry
}

# check_family PID COMMAND...: PID is the started program's, as the daemon knows it. The command
# runs a program in the daemon's pid namespace.
check_family() {
	tell hold 0
	mkdir "$NOTES"
	echo "pid $1" >"$NOTES/scope"
	tell note 1001 thread 1002 vfork 1003 orphan 1004 release 1999
	"${@:2}" "$FAMILY" note 1999 child 1999 >/dev/null
	"$FAMILY" note 1999
	assert_eq "$(noted "$NOTES")" '1001 1002 1003 1004'
}

test_a_process_scope_has_all_later_descendants_and_no_heir_of_a_pid() {
	local former
	mount_probefs
	start_calls "$FAMILY"
	check_family "$PID" env

	echo 0 >"$NOTES/enable"
	tell hold 0
	echo 'fd > 0' >"$NOTES/filter"
	echo 1 >"$NOTES/enable"
	tell release 1005 child 1006
	former=${REPLY% *}
	stop_calls
	"$FAMILY" as "$former" as "$PID"
	assert_eq "$(noted "$NOTES")" '1005 1006'

	mkdir v1
	mount -t cgroup -o "none,name=${STATE##*/}" none v1
	assert_refused EOPNOTSUPP put "$NOTES/scope" "cgroup $TMP/v1"
	assert_contains "$REFUSAL" 'needs cgroup v2'
}

# The process is in a namespace below the daemon's, so neither its own pid nor the host's will do.
test_a_process_scope_in_nested_pid_namespaces() {
	local inner
	mount_in_pid_namespace
	start_calls nsenter --target "$DAEMON" --pid unshare --pid --fork --kill-child "$FAMILY"
	inner=$(child_of "$(child_of "$PID")")
	check_family "$(awk '/^NSpid/ { print $(NF - 1) }' "/proc/$inner/status")" \
		nsenter --target "$DAEMON" --pid
}

# The kernel shows a thread's system call only once the thread has left its CPU.
is_at_rest() {
	local thread call
	for thread in "/proc/$DAEMON/task/"*; do
		[[ $(<"$thread/stat") == *') T '* ]] && read -r call _ <"$thread/syscall" &&
			[[ $call != running ]] || return
	done
}

# stop_daemon: leaves the time in $NOW, and in $SWITCHES how often its threads have left a CPU.
stop_daemon() {
	kill -STOP "$DAEMON"
	wait_until is_at_rest
	NOW=$("$CALLS" print clock)
	SWITCHES=$(awk '/ctxt_switches/ { sum += $2 } END { print sum }' "/proc/$DAEMON/task/"*/status)
}

# events_between PROBE START END
events_between() {
	awk -v start="$2" -v end="$3" '$1 > start && $1 < end { count++ } END { print count + 0 }' "$1/log"
}

keep_busy_until_hit() {
	local round
	for ((round = 0; round < 50; round++)); do
		: <"$MNT/status"
	done
	grep -qv '^#' "$WITNESS/trace"
}

# check_against_ftrace PROBE: it sees on the daemon all that ftrace sees of its event. $SWITCHED is
# how often the daemon left a CPU from $START to $NOW.
check_against_ftrace() {
	local event
	echo "pid $DAEMON" >"$1/scope"
	event=$(awk '$1 == "event" { print $2 }' "$1/info")
	WITNESS=$TRACEFS/instances/witness
	mkdir "$WITNESS"
	echo 'COMM == "probefs"' >"$WITNESS/events/$event/filter"
	stop_daemon
	START=$NOW SWITCHED=$((-SWITCHES))
	echo 1 >"$WITNESS/events/$event/enable"
	kill -CONT "$DAEMON"
	wait_until keep_busy_until_hit
	stop_daemon
	SWITCHED=$((SWITCHED + SWITCHES))
	echo 0 >"$WITNESS/events/$event/enable"
	kill -CONT "$DAEMON"
	assert_eq "$(events_between "$1" "$START" "$NOW")" "$(grep -cv '^#' "$WITNESS/trace")"
	rmdir "$WITNESS"
}

# One at a time where a hit could interrupt another's program, which the kernel would then skip.
test_switches_and_interrupts_on_the_daemon_are_seen_and_its_own_work_is_not() {
	local switch=$MNT/tracepoint/sched/sched_switch/entry softirq=$MNT/tracepoint/irq/softirq_entry/entry
	local tick=$MNT/kernel/update_process_times/entry read=$MNT/kernel/vfs_read/entry
	local wake=$MNT/kernel/ep_poll_callback/entry
	mount_probefs
	mkdir "$switch" "$tick" "$wake"
	follow "$tick" /dev/null
	follow "$wake" /dev/null
	echo 'prev_comm == "probefs"' >"$switch/filter"
	check_against_ftrace "$tick"
	assert_eq "$(events_between "$switch" "$START" "$NOW")" "$SWITCHED"
	# Wake-ups do not beget wake-ups: each of the four rings gives at most one for each sleep.
	assert test "$(events_between "$wake" "$START" "$NOW")" -le $((4 * SWITCHED))
	rmdir "$switch" "$tick" "$wake"

	mkdir "$softirq"
	check_against_ftrace "$softirq"
	rmdir "$softirq"

	mkdir "$read"
	echo 'comm ~ "probefs*"' >"$read/filter"
	start_calls "$FAMILY"
	tell name probefs
	ls "$MNT/bin$FAMILY" >/dev/null
	stop_calls
	assert_eq "$(cut -d' ' -f3,4 "$read/log" | sort -u)" "probefs $PID"
}
