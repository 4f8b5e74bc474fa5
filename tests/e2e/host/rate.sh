# Reading `rate`. No test here can know in which second a hit falls, so each adds the seconds up.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
	fixture poller "$CC" -O2 poller.c
}

# make_probe FUNCTION [OPTION...]: mounts; $PROBE is on the function's entry.
make_probe() {
	mount_calls "${@:2}"
	PROBE=$BIN/$1/entry
	mkdir "$PROBE"
}

# sums FILE: `SUM KEY` over all its seconds, on one line.
sums() {
	awk '/^[0-9]/ { sums[$3] += $2 } END { for (key in sums) print sums[key], key }' "$1" | sort -k 2 | xargs
}

has_sums() {
	[[ $(sums "$1") == "$2" ]]
}

test_each_reader_gets_every_second_and_then_end_of_file() {
	local first second poller
	make_probe paint
	echo coats >"$PROBE/value"
	echo colour >"$PROBE/by"
	echo summary >"$PROBE/enable"
	"$CALLS" paint 50
	follow "$PROBE" first rate
	first=$!
	follow "$PROBE" second rate
	second=$!
	"$FIXTURES/poller" poll "$PROBE/rate" >polled &
	poller=$!
	wait_until has_lines polled 1

	"$CALLS" paint 2
	wait_until has_sums first '6 BLUE -4 GREEN 2 RED'
	wait_until has_sums polled '6 BLUE -4 GREEN 2 RED'
	"$CALLS" paint 1
	: >"$PROBE/top"
	"$CALLS" paint 2
	rmdir "$PROBE"
	assert_exits "$first" 0
	assert_exits "$second" 0
	assert_exits "$poller" 0
	assert has_sums first '15 BLUE -10 GREEN 5 RED'
	assert cmp first second
	assert_lines "$(<polled)" idle "$(<first)" end
	refute grep -vE '^[0-9]+\.[0-9]{9} -?[0-9]+ [A-Z]+$|^# notice the next rows cover [0-9.]+ seconds$' first
}

# The daemon is stopped for 1.2 s, which is too long for a second however it lies.
test_a_longer_time_is_not_passed_off_as_a_second() {
	local reader
	make_probe add
	follow "$PROBE" out rate
	reader=$!
	"$CALLS" add 5
	stop_daemon
	"$CALLS" add 20 nap 1200
	kill -CONT "$DAEMON"
	wait_until has_sums out 25
	"$CALLS" add 100
	rmdir "$PROBE"
	assert_exits "$reader" 0
	assert has_sums out 125
	assert_match "$(awk '/^# notice the next rows cover/ && $7 >= 1.2' out)" seconds
	refute grep -vE '^[0-9]+\.[0-9]{9} [0-9]+$|^# notice' out
}

# A change of `by` ends a second early, which spares the test the wait.
test_a_stalled_reader_is_told_how_many_events_it_has_missed() {
	local by
	make_probe add -o history=16K
	exec 3<"$PROBE/rate"
	for by in a 'a b' a 'a b' a; do
		echo "$by" >"$PROBE/by"
		"$CALLS" add 1000
	done
	rmdir "$PROBE"
	cat <&3 >out
	assert grep -qE '^# lost [0-9]+$' out
	assert_eq "$(awk '/^# lost/ { n += $3 } /^[0-9]/ { n += $2 } END { print n }' out)" 5000
}

test_a_reader_can_be_interrupted_and_counts_against_the_limit() {
	local reader
	make_probe add -o max_readers=1
	echo a >"$PROBE/by"
	assert_errno EAGAIN dd if="$PROBE/rate" iflag=nonblock status=none
	wait_until has_value "$PROBE/stats" readers 0
	follow "$PROBE" out rate
	reader=$!
	wait_until is_reading "$reader"
	assert_refused ENOSPC cat "$PROBE/rate"
	kill "$reader"
	assert_exits "$reader" 143
	wait_until has_value "$PROBE/stats" readers 0

	# Nothing is left to wake the daemon each second.
	wait_until has_nothing_due
}
