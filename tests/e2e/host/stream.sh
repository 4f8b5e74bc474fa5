# Reading events with ordinary tools, and what a reader is told about losses.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
	fixture poller "$CC" -O2 poller.c
}

# install_probe [OPTION...]
install_probe() {
	mount_calls "$@"
	PROBE=$ADD/entry
	mkdir "$PROBE"
}

test_cat_gives_history_then_new_events_then_end_of_file() {
	install_probe
	"$CALLS" add 2
	cat "$PROBE/events" >out &
	wait_until has_lines out 2
	"$CALLS" add-one 2
	wait_until has_lines out 3
	"$CALLS" add-one 3
	rmdir "$PROBE"
	assert_exits $! 0
	assert_eq "$(fields out)" "$(adds 0 3)"
}

test_log_is_the_same_bytes_and_reading_consumes_nothing() {
	install_probe
	"$CALLS" add 500
	assert cmp "$PROBE/log" <(head -n 500 "$PROBE/events")
	assert cmp "$PROBE/log.json" <(head -n 500 "$PROBE/events.json")
	assert_eq "$(account "$PROBE/log")" '500 0'
}

test_head_waits_for_its_lines() {
	install_probe
	head -n 3 "$PROBE/events" >out 2>&1 &
	wait_until is_reading $!
	"$CALLS" add 5
	assert_exits $! 0
	assert_eq "$(fields out)" "$(adds 0 2)"
}

test_tail_n_gives_the_newest_and_ends() {
	install_probe
	assert_silent tail -n 2 "$PROBE/events"
	"$CALLS" add 1000
	assert_eq "$(tail -n 2 "$PROBE/events" 2>&1 | fields)" "$(adds 998 999)"
	assert_eq "$(tail -n 400 "$PROBE/log" 2>&1 | fields)" "$(adds 600 999)"
	assert_eq "$(tail -n 1 "$PROBE/events.json" | jq .args.a)" 999
}

test_tail_n_after_the_history_has_wrapped() {
	install_probe -o history=64K
	exec 3<"$PROBE/events"
	"$CALLS" add 20000
	assert_eq "$(tail -n 2 "$PROBE/events" 2>&1 | fields)" "$(adds 19998 19999)"
	assert_eq "$(tail -n 2 "$PROBE/log" 2>&1 | fields)" "$(adds 19998 19999)"
}

test_tail_f_follows() {
	install_probe
	"$CALLS" add 20
	tail -f "$PROBE/events" >out 2>&1 &
	wait_until has_lines out 10
	"$CALLS" add-one 20
	wait_until has_lines out 11
	"$CALLS" add-one 21
	wait_until has_lines out 12
	assert_eq "$(fields out)" "$(adds 10 21)"
}

test_tail_f_follows_a_probe_with_no_events_yet() {
	install_probe
	tail -f "$PROBE/events" >out 2>&1 &
	wait_until has_value "$PROBE/stats" readers 1
	"$CALLS" add 2
	wait_until has_lines out 2
	"$CALLS" add-one 2
	wait_until has_lines out 3
	assert_eq "$(fields out)" "$(adds 0 2)"
}

test_grep_m1_ends_at_its_match() {
	install_probe
	grep -m1 'a=3 ' "$PROBE/events" >out 2>&1 &
	wait_until is_reading $!
	"$CALLS" add 5
	assert_exits $! 0
	assert_eq "$(fields out)" 'a=3 b=100'
}

test_the_shells_read_takes_a_line_at_a_time() {
	local a expected
	install_probe
	exec 3<"$PROBE/events"
	"$CALLS" add 3
	for expected in 0 1 2 3; do
		((expected < 3)) || "$CALLS" add-one 3
		read -r -u 3 _ _ _ _ _ a _
		assert_eq "$a" "a=$expected"
	done
	rmdir "$PROBE"
	refute read -r -u 3
}

test_small_reads_lose_no_bytes() {
	install_probe
	"$CALLS" add 20
	assert cmp "$PROBE/log" <(dd if="$PROBE/log" bs=7 status=none)
}

# check_poller poll|epoll
check_poller() {
	install_probe
	"$FIXTURES/poller" "$1" "$PROBE/events" >out &
	wait_until has_lines out 1
	"$CALLS" add-one 0
	wait_until has_lines out 2
	"$CALLS" add-one 1
	wait_until has_lines out 3
	rmdir "$PROBE"
	assert_exits $! 0
	assert_lines "$(fields out)" idle "$(adds 0 1)" end
}

test_poll() {
	check_poller poll
}

test_epoll() {
	check_poller epoll
}

test_a_nonblocking_read_gives_what_there_is_then_eagain() {
	install_probe
	"$CALLS" add 2
	assert_errno EAGAIN dd if="$PROBE/events" of=out iflag=nonblock
	assert_eq "$(fields out)" "$(adds 0 1)"
}

test_a_signal_interrupts_a_waiting_read() {
	local signal
	install_probe
	for signal in INT TERM KILL; do
		env --default-signal=INT cat "$PROBE/events" &
		wait_until is_reading $!
		kill -"$signal" $!
		assert_exits $! $((128 + $(kill -l "$signal")))
	done
	wait_until has_value "$PROBE/stats" readers 0
}

test_a_reader_carries_on_after_being_stopped() {
	install_probe
	follow "$PROBE" out
	wait_until is_reading $!
	kill -STOP $!
	"$CALLS" add 3
	kill -CONT $!
	rmdir "$PROBE"
	assert_exits $! 0
	assert_eq "$(fields out)" "$(adds 0 2)"
}

test_ten_readers_each_get_every_event() {
	local reader
	install_probe
	for reader in {0..9}; do
		follow "$PROBE" "out$reader"
	done
	follow "$PROBE" json events.json
	"$CALLS" add 5000
	rmdir "$PROBE"
	wait
	assert_eq "$(account out0)" '5000 0'
	for reader in {1..9}; do
		assert cmp out0 "out$reader"
	done
	assert_eq "$(jq .args.a json)" "$(seq 0 4999)"
}

# assert_all_accounted_for FILE CALLS: and some were lost.
assert_all_accounted_for() {
	local delivered lost
	read -r delivered lost < <(account "$1")
	assert_eq $((delivered + lost)) "$2"
	assert test "$lost" -gt 0 -a "$delivered" -gt 0
}

test_a_stalled_reader_is_told_what_it_lost_and_slows_nobody() {
	local round
	install_probe -o history=64K
	exec 3<"$PROBE/events" 4<"$PROBE/events.json"
	follow "$PROBE" prompt
	start_calls
	for round in {0..2999}; do
		tell add-one "$round"
		((round % 100 != 99)) || wait_until has_lines prompt $((round + 1))
	done
	rmdir "$PROBE"
	cat <&3 >stalled
	assert_eq "$(account prompt)" '3000 0'
	assert_all_accounted_for stalled 3000
	assert_eq "$(jq -sc '[any(.lost), (map(.lost // 1) | add)]' <&4)" '[true,3000]'
}

test_a_reader_that_stalls_within_a_line_gets_whole_lines() {
	install_probe -o history=64K
	exec 3<"$PROBE/events"
	"$CALLS" add 1
	dd bs=10 count=1 status=none <&3 >out
	start_calls
	for round in {1..3000}; do
		tell add-one "$round"
	done
	rmdir "$PROBE"
	cat <&3 >>out
	assert_all_accounted_for out 3001
}

test_what_found_no_room_is_counted_exactly() {
	local lost
	install_probe -o buffer=16K
	follow "$PROBE" out
	stop_daemon
	"$CALLS" pin 0 add 20000
	kill -CONT "$DAEMON"
	wait_until grep -q '^# lost' out
	assert_all_accounted_for out 20000
	read -r _ lost < <(account out)
	assert_eq "$(value_of "$PROBE/stats" lost)" "$lost"
}

test_a_flood_is_accounted_for() {
	local delivered lost
	install_probe
	follow "$PROBE" out
	"$CALLS" pin 0 add 300000
	rmdir "$PROBE"
	wait $!
	read -r delivered lost < <(account out)
	assert_eq $((delivered + lost)) 300000
}
