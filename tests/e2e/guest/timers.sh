# Timers. How many samples fall into a span of time is never the subject, but for an upper bound.
source "$CHECKOUT/tests/lib/calls.sh"

SPIN=$FIXTURES/spin
ONLINE=/sys/devices/system/cpu/cpu1/online
LIMIT=/proc/sys/kernel/perf_event_max_sample_rate

fixtures() {
	fixture spin "$CC" -O2 -g -fomit-frame-pointer -pthread spin.c
}

# has_events PROBE COUNT: its history has at least that many.
has_events() {
	(($(grep -c '^[0-9]' "$1/log") >= $2))
}

has_missed() {
	(($(value_of "$1/stats" missed) > 0))
}

# columns PROBE LIST: those columns of its events, each combination once.
columns() {
	grep '^[0-9]' "$1/log" | cut -d ' ' -f "$2" | LC_ALL=C sort -u
}

has_columns() {
	[[ $(columns "$1" "$2") == "$3" ]]
}

# samples COMM PROBE: the fields of its events in threads of that name.
samples() {
	grep "^[0-9.]* [0-9]* $1 " "$2/log" | fields
}

has_seen_the_leaf() {
	local stacks
	stacks=$(samples after "$1") && [[ $stacks == *';outer;middle;leaf"'* ]] &&
		(($(grep -c '^at=[0-9]' <<<"$stacks") >= 40))
}

# The program is stopped whenever it is not needed, as it takes half of an emulator's time.
test_a_profile_has_whole_stacks_only_its_scope_and_counts_what_was_skipped() {
	local probe=$MNT/timer/199Hz/entry@profile
	hide_debug_files
	mount_probefs
	start_calls "$SPIN"
	tell thread before
	kill -STOP "$PID"
	mkdir "$probe"
	assert_contains "$(ls "$MNT/timer")" 199Hz
	assert_silent cat "$probe/args"
	echo "pid $PID" >"$probe/scope"
	echo 'comm != "spin"' >"$probe/filter"
	echo "at=$COUNTER:s64" >"$probe/args"
	echo both >"$probe/stack"
	echo stack >"$probe/by"
	kill -CONT "$PID"
	tell thread after child forked
	wait_until has_columns "$probe" 3,5 "$(printf '%s 199Hz/entry@profile\n' after before forked)"
	wait_until has_seen_the_leaf "$probe"
	assert has_value "$probe/stats" state on
	stop_calls
	assert has_value "$probe/stats" missed 0

	# A program's addresses are positive.
	samples after "$probe" | grep '^at=[0-9]' >in_program
	assert_silent awk '/;(middle|leaf)"$/ && !/;outer;middle(;leaf)?"$/ || /outer;outer/' in_program
	assert_silent awk '/;middle;/ && !/;middle;leaf"$/' in_program
	assert_silent awk '/;leaf"$/ && /truncated/' in_program
	assert_contains "$(<"$probe/top")" ';outer;middle;leaf '

	start_calls "$SPIN"
	echo "pid $PID" >"$probe/scope"
	tell zeros zeros
	wait_until grep -qE ' at=-[0-9]+ stack="[^"]*read;[^"]*;vfs_read;read_zero[;"]' "$probe/log"
	tell map map
	wait_until has_missed "$probe"
	stop_calls
	assert_lacks "$(assert cat "$probe/log")" hrtimer_interrupt 'read_zero;read_zero'
	assert_lacks "$(assert cat "$probe/info")" 'not recognised'
	rmdir "$probe"

	# Each of these children runs for a small part of a period.
	probe=$MNT/timer/9hz/entry
	start_calls "$SPIN"
	mkdir "$probe"
	echo "pid $PID" >"$probe/scope"
	tell brief brief
	wait_until grep -q ' brief ' "$probe/log"
	stop_calls
}

# at_most_one_for_each PROBE MS: the first and the last interval may be nearly outside the events.
at_most_one_for_each() {
	awk -v period="$2" '/^[0-9]/ { last = $1; if (!count++) first = $1 }
		END { exit count > (last - first) * 1000 / period + 3 }' "$1/log"
}

test_an_interval_fires_once_wherever_it_lands() {
	local interval=$MNT/timer/20ms/entry rate=$MNT/timer/49hz/entry line
	hide_debug_files
	mount_probefs
	trap 'echo 1 >$ONLINE' EXIT
	mkdir "$interval"
	assert_contains "$(<"$interval/info")" 'none needed'
	wait_until grep -q ' 0 20ms/entry$' "$interval/log"

	echo 0 >"$ONLINE"
	mkdir "$rate"
	: >"$interval/log"
	wait_until has_events "$interval" 5
	echo 1 >"$ONLINE"
	wait_until has_value "$interval/stats" state on
	start_calls taskset -c 1 "$SPIN"
	tell thread pinned
	wait_until grep -q '^[0-9.]* 1 pinned ' "$rate/log"
	assert_lacks "$(assert cat "$rate/log")" swapper
	rmdir "$rate"
	wait_until has_events "$interval" 20
	assert at_most_one_for_each "$interval" 20

	echo "pid $PID" >"$interval/scope"
	echo 'comm != "spin"' >"$interval/filter"
	wait_until has_events "$interval" 2
	assert_eq "$(columns "$interval" 2,3)" '1 pinned'
	stop_calls
	rmdir "$interval"

	touch "$interval"
	printf '%s\n' '\7:u8' >"$interval"
	read -r line < <(grep -m1 '^[0-9]' "$interval")
	assert_match "$line" ' 20ms/entry fetch1=7$'
	assert_match "$(grep -m1 '^[0-9]' "$interval@brief.live")" ' 20ms/entry@brief$'
}

spans_after_a_tick() {
	tell nothing none
	grep -q ' begin/entry .*duration=' "$1/log"
}

test_a_timer_reads_globals_and_ends_or_starts_a_span() {
	local timer=$MNT/timer/50ms/entry begin=$MNT/bin$SPIN/begin/entry
	hide_debug_files
	mount_probefs
	start_calls "$SPIN"
	mkdir "$timer"
	assert_refused ENODATA put "$timer/args" rounds
	# shellcheck disable=SC2016 # the message's own quotes
	assert_contains "$REFUSAL" 'the kernel has no global' 'For a variable of a program'
	assert_refused EINVAL put "$timer/args" ret
	assert_contains "$REFUSAL" "$COUNTER"
	if grep -q ' nr_cpu_ids$' /proc/kallsyms; then
		echo 'nr_cpu_ids:u32 cpus=@nr_cpu_ids:u32' >"$timer/args"
		wait_until has_events "$timer" 1
		assert_eq "$(columns "$timer" 6-)" 'nr_cpu_ids=2 cpus=2'
	fi

	echo "pid $PID" >"$timer/scope"
	echo "bin$SPIN/middle/entry" >"$timer/since"
	# shellcheck disable=SC2016 # a task field
	echo '$pid start.comm' >"$timer/args"
	tell thread busy
	wait_until has_events "$timer" 1
	assert_match "$(columns "$timer" 6- | tail -n 1)" "^start.comm=\"busy\" pid=$PID duration=[0-9]+\$"
	stop_calls # first: on emulated ppc64le, a thread can die of any uprobe that goes as it is hit
	rmdir "$timer"

	start_calls "$SPIN"
	mkdir "$begin"
	echo "pid $PID" >"$begin/scope"
	echo timer/50ms/entry >"$begin/since"
	echo pid >"$begin/match"
	tell thread busy
	wait_until spans_after_a_tick "$begin"
	stop_calls
}

test_a_timer_has_the_types_of_globals_from_the_debug_file() { # needs: kernel-dwarf
	local timer=$MNT/timer/10ms/entry
	mount_probefs
	mkdir "$timer"
	echo 'nr_cpu_ids init_task.pid load=avenrun[0] jiffies' >"$timer/args"
	wait_until has_events "$timer" 1
	assert_match "$(columns "$timer" 6- | tail -n 1)" '^nr_cpu_ids=2 pid=0 load=[0-9]+ jiffies=[0-9]{10}$'
	assert_refused EINVAL put "$timer/args" jifies
}

test_timers_that_would_harm_the_machine_or_be_throttled_are_refused() {
	hide_debug_files
	mount_probefs
	cd "$MNT/timer" || return
	assert_refused EPERM mkdir 10001hz/entry
	assert_contains "$REFUSAL" 'slow the whole machine' 'up to 10000hz'
	assert_refused EPERM mkdir 0.5ms/entry
	assert_contains "$REFUSAL" '1ms or more'

	mkdir 101hz/entry
	# shellcheck disable=SC2064 # the value that it has now
	trap "echo $(<$LIMIT) >$LIMIT" EXIT
	echo 200 >$LIMIT
	assert has_value 101hz/entry/stats state stale
	assert_contains "$(<101hz/entry/stats)" 'perf_event_max_sample_rate has been lowered'
	assert_refused EPERM mkdir 101hz/entry@more
	assert_contains "$REFUSAL" 'more than 100 times a second' perf_event_max_sample_rate
	mkdir 100hz/entry
}
