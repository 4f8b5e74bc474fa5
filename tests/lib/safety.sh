# For the tests of docs/safety.md.

source "$CHECKOUT/tests/lib/calls.sh"

# sized HOST GUEST: how much of something to do. FULL=1 asks a guest for as much as the host.
sized() {
	if [[ -v GUEST && -z ${FULL:-} ]]; then echo "$2"; else echo "$1"; fi
}

supervisor_of() {
	pgrep -P "$1" -x probefs-guard
}

is_clean() {
	[[ -z $(kernel_state "$OWNER") ]]
}

# has_nothing_armed: the daemon holds no perf event, and so no breakpoint.
has_nothing_armed() {
	local open
	# A descriptor may be closed meanwhile.
	open=$(readlink "/proc/$DAEMON"/fd/*) || [[ -n $open ]] || return
	[[ $open != *'[perf_event]'* ]]
}

is_unmounted() {
	! is_mounted "$MNT"
}

# The supervisor, the daemon and its parsers.
processes() {
	echo "$(supervisor_of "$DAEMON") $DAEMON $(value_of "$MNT/status" parsers)"
}

descriptors() {
	local process open=()
	for process in $(processes); do
		open+=("/proc/$process/fd/"*)
	done
	echo "${#open[@]}"
}

heap_kb() {
	local process files=()
	for process in $(processes); do
		files+=("/proc/$process/smaps_rollup")
	done
	awk '$1 == "Pss_Anon:" { sum += $2 } END { print sum }' "${files[@]}"
}

# Every thread's count of the times that it has been given a CPU.
wake_ups() {
	cat "/proc/$DAEMON"/task/*/schedstat
}

is_idle() {
	local before
	before=$(wake_ups)
	"$CALLS" nap 100
	[[ $(wake_ups) == "$before" ]]
}

# How many rings a probe has while memory is plentiful.
ring_count() {
	local cpus
	cpus=$(getconf _NPROCESSORS_ONLN)
	echo $((cpus < 32 ? cpus : 32))
}

# The daemon has done all that it was woken for: no thread can run, or is in epoll_wait with a timeout.
has_nothing_due() {
	local epoll_wait=232 calls number timeout
	case $HOSTTYPE in aarch64) epoll_wait=22 ;; powerpc64le) epoll_wait=238 ;; esac
	calls=$(cat "/proc/$DAEMON"/task/*/syscall) || return
	while read -r number _ _ _ timeout _; do
		[[ $number != running && ($number != "$epoll_wait" || $timeout == *ffffffff) ]] || return
	done <<<"$calls"
}

daemon_is_stopped() {
	! grep -h '^State:' "/proc/$DAEMON"/task/*/status | grep -v stopped >/dev/null
}

stop_daemon() {
	kill -STOP "$DAEMON"
	wait_until daemon_is_stopped
}

# while_stopped COMMAND...: from outside the mount, since bash looks at its working folder.
while_stopped() (
	cd "$TMP" || return
	stop_daemon
	trap 'kill -CONT "$DAEMON"' EXIT
	"$@"
)

# adds_up FILE COUNT: events and losses together are COUNT. Prints the losses.
adds_up() {
	local delivered lost
	read -r delivered lost < <(awk '/^# lost/ { lost += $3; next } { n++ } END { print n + 0, lost + 0 }' "$1")
	assert_eq $((delivered + lost)) "$2"
	echo "$lost"
}

# churn PROBE: one probe's whole life, with a reader.
churn() {
	mkdir "$1"
	exec 3<"$1/events"
	cat <&3 >/dev/null &
	exec 3<&-
	echo 'b == 100' >"$1/filter"
	echo 'a b' >"$1/args"
	echo comm >"$1/by"
	((RANDOM % 4)) || echo user >"$1/stack"
	cat "$1"/{log.json,top,stats,info} "$MNT/status" >/dev/null
	rmdir "$1"
	wait $!
}
