# Events and announced losses add up to the calls made.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
}

# overflowing CALLS: more of them where pages are large, since a ring has at least one.
overflowing() {
	echo $(($1 + $(getconf PAGESIZE) / 4 - 1024))
}

# A plain probe, one with a scope and one that pairs, each with a reader in $READERS.
follow_three() {
	local probe
	READERS=()
	mkdir "$ADD"/{entry,entry@scoped,call}
	echo "pid $$" >"$ADD/entry@scoped/scope"
	for probe in entry entry@scoped call; do
		follow "$ADD/$probe" "$probe"
		READERS+=($!)
	done
}

# finish_three CALLS: each must have lost some.
finish_three() {
	local probe
	rmdir "$ADD"/{entry,entry@scoped,call}
	wait "${READERS[@]}"
	for probe in entry entry@scoped call; do
		assert test "$(adds_up "$probe" "$1")" -gt 0
	done
	account entry >/dev/null
	account entry@scoped >/dev/null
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
	stop_daemon
	"$CALLS" pin 1 add "$calls"
	kill -CONT "$DAEMON"
	finish_three "$calls"
}

has_gaps() {
	[[ $(grep -c '^# lost' "$1") == "$2" ]]
}

test_each_gap_is_counted_in_its_place_and_the_last_needs_no_later_event() {
	local calls round counts
	calls=$(overflowing 1000)
	mount_calls -o buffer=16K
	start_calls
	mkdir "$ADD/entry"
	follow "$ADD/entry" seen
	for round in 1 2; do
		stop_daemon
		tell pin 0 add-on "$calls"
		kill -CONT "$DAEMON"
		wait_until has_gaps seen "$round"
		counts=$(account seen)
		assert_eq $((${counts/ /+})) $((round * calls))
	done

	tell add-on 1
	rmdir "$ADD/entry"
	wait $!
	counts=$(account seen)
	assert_eq $((${counts/ /+})) $((2 * calls + 1))
	assert_lines "$(cut -c 1 seen | tr 0-9 e | uniq)" e '#' e '#' e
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
