# Events and announced losses add up to the calls made.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
	fixture safety_pause.so "$CC" -O2 -shared -fPIC safety_pause.c
}

# overflowing CALLS: more of them where pages are large, since a ring has at least three.
overflowing() {
	echo $(($1 + $(getconf PAGESIZE) / 4 - 1024))
}

# One probe for each way of capturing and counting, each with a reader in $READERS.
follow_three() {
	local probe
	READERS=()
	mkdir "$ADD"/{entry,entry@perf,call}
	echo "pid $$" >"$ADD/entry@perf/scope"
	for probe in entry entry@perf call; do
		follow "$ADD/$probe" "$probe"
		READERS+=($!)
	done
}

# finish_three CALLS: each must have lost some.
finish_three() {
	local probe
	rmdir "$ADD"/{entry,entry@perf,call}
	wait "${READERS[@]}"
	for probe in entry entry@perf call; do
		assert test "$(adds_up "$probe" "$1")" -gt 0
	done
	account entry >/dev/null
	account entry@perf >/dev/null
	timeless call | awk -F '[ =]' '!/^#/ && $2 + $4 != $6' >"$TMP/mispaired"
	assert_silent cat "$TMP/mispaired"
}

test_with_stalled_readers_and_with_a_stopped_daemon() {
	local calls
	calls=$(sized 100000 "$(overflowing 3000)")
	mount_calls -o buffer=16K,history=16K
	follow_three
	kill -STOP "${READERS[@]}"
	"$CALLS" pin 0 add "$calls"
	kill -CONT "${READERS[@]}"
	finish_three "$calls"

	follow_three
	kill -STOP "$DAEMON"
	"$CALLS" pin 1 add "$calls"
	kill -CONT "$DAEMON"
	finish_three "$calls"
}

daemon_is_stopped() {
	grep -q '^State:.T' "/proc/$DAEMON/status"
}

# flood_unread CALLS: leaves the daemon stopped.
flood_unread() {
	kill -STOP "$DAEMON"
	wait_until daemon_is_stopped
	tell pin 0 add-on "$1"
}

# finish_in_sequence CALLS: with the reader in $!.
finish_in_sequence() {
	local counts
	kill -CONT "$DAEMON"
	rmdir "$ADD/entry"
	wait $!
	stop_calls
	counts=$(account <(cut -d ' ' -f -7 seen))
	assert_eq $((${counts/ /+})) "$1"
	assert test "${counts% *}" -gt 0
	assert test "${counts#* }" -gt 0
}

test_a_gap_in_a_perf_ring_does_not_count_the_next() {
	local calls
	calls=$(overflowing 1000)
	mount_calls -o buffer=16K
	start_calls
	mkdir "$ADD/entry"
	echo "pid $PID" >"$ADD/entry/scope"
	follow "$ADD/entry" seen
	flood_unread "$calls"
	kill -CONT "$DAEMON"
	wait_until grep -q '^# lost' seen
	flood_unread "$calls"
	finish_in_sequence $((2 * calls))
}

# The shorter records fill a page, which leaves it no room for a count of its own.
test_a_gap_in_an_ftrace_ring_does_not_count_the_next() {
	local calls args
	calls=$(overflowing 1000)
	export PAUSE=$TMP/pause
	mkdir -p "$MNT"
	LD_PRELOAD=$FIXTURES/safety_pause.so "$PROBEFS" -o buffer=16K "$MNT"
	watch_mount
	ADD=$MNT/bin$CALLS/add
	# shellcheck disable=SC2016 # for probefs
	for args in 'a b' 'a b c=+0($stack):u32'; do
		start_calls
		mkdir "$ADD/entry"
		echo "$args" >"$ADD/entry/args"
		follow "$ADD/entry" seen
		flood_unread "$calls"
		: >"$PAUSE"
		kill -CONT "$DAEMON"
		wait_until test ! -e "$PAUSE"
		wait_until daemon_is_stopped
		tell add-on "$calls"
		finish_in_sequence $((2 * calls))
	done
}

test_a_flood_through_tiny_buffers_costs_a_quiet_probe_nothing() {
	local calls flood loud
	calls=$(sized 300000 5000)
	mount_calls -o buffer=4K,history=8K
	mkdir "$ADD/entry" "$BIN/step_up/entry"
	follow "$BIN/step_up/entry" quiet
	follow "$ADD/entry" loud
	loud=$!
	# The daemon may keep up with the rings, so a stalled reader makes the loss certain.
	kill -STOP "$loud"
	"$CALLS" pin 0 add "$calls" pin 1 add "$calls" &
	flood=$!
	"$CALLS" step 20 nap 20 step 20
	wait "$flood"
	kill -CONT "$loud"
	rmdir "$ADD/entry" "$BIN/step_up/entry"
	wait
	assert test "$(adds_up loud $((2 * calls)))" -gt 0
	assert_eq "$(adds_up quiet 40)" 0
}
