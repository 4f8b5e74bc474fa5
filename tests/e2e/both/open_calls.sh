# The kernel's table of open calls: when it is full, and when calls never end.
#
# A call of nest() or bystander() takes 9 of the table's 32,768 chunks, for its text.
source "$CHECKOUT/tests/lib/safety.sh"
source "$CHECKOUT/tests/lib/namespaces.sh"

fixtures() {
	fixture unended "$CC" -O2 -g unended.c
}

setup() {
	UNENDED=$FIXTURES/unended
	NEST=$MNT/bin$UNENDED/nest/call
	BYSTANDER=$MNT/bin$UNENDED/bystander/call
}

# start_nesting FILTER: few of the long events pass it, so that no ring overflows.
start_nesting() {
	mount_probefs -o buffer=4M
	mkdir "$NEST" "$BYSTANDER"
	put "$NEST/filter" "$1"
	start_calls "$UNENDED"
}

# unswept COMMAND ARGUMENT...: tells it while the daemon cannot sweep.
unswept() {
	stop_daemon
	tell "$@"
	kill -CONT "$DAEMON"
}

# count PROBE KEY...: the sum of those in its stats.
count() {
	awk -v keys=" ${*:2} " 'index(keys, " " $1 " ") { sum += $2 } END { print sum }' "$1/stats"
}

# whole_levels: those of nest()'s events, each of which must have its own result and its own text.
whole_levels() {
	grep -v '^#' "$NEST/log" | fields | awk -F '[ =]' '
		BEGIN { for (i = 0; i < 2026; i++) texts = texts sprintf("%c", 97 + i % 26) }
		{ print ($4 == "\"" substr(texts, $2 % 26 + 1) "\"" && $6 == $2) ? $2 : $0 }'
}

# a_bystander_is_seen N: the probe that has filled the table is not read meanwhile.
a_bystander_is_seen() {
	tell call "$1"
	grep -q " n=$1 .* ret=$1 " "$BYSTANDER/log"
}

test_a_call_that_finds_no_room_is_missed_once() {
	local kept missed
	start_nesting 'level <= 3 || level >= 3600'

	# This is deep enough to start a sweep, which has to leave all of it.
	tell return 2500
	assert_lines "$(whole_levels)" 3 2 1
	assert_eq "$(count "$NEST" missed unpaired)" 0

	unswept return 3700
	missed=$(count "$NEST" missed)
	kept=$((3700 - missed))
	assert_eq "$kept" $((32768 / 9))
	assert_lines "$(whole_levels)" 3 2 1 $(seq "$kept" -1 3600) 3 2 1
	assert_eq "$(grep '^#' "$NEST/log")" "# missed $missed"
	assert_eq "$(count "$NEST" lost unpaired)" 0
}

test_calls_that_never_end_blind_no_probe() {
	local calls
	start_nesting 'level == 1'
	tell sleep 0

	# Each thread makes a whole call, and exits in 100 others.
	unswept threads 40
	wait_until a_bystander_is_seen 1
	assert test "$(count "$NEST" missed)" -gt 0
	assert_eq "$(count "$NEST" events missed unpaired)" $((calls = 40 * 101))

	# Now sweeps run beside the threads, which all have the same stack.
	tell threads 60
	assert_eq "$(count "$NEST" events missed unpaired)" $((calls += 60 * 101))
	assert_eq "$(whole_levels | uniq)" 1

	# A live thread's calls go by age, but the sleeper's is older and stays.
	put "$NEST/enable" 0
	put "$NEST/enable" 1
	unswept longjmp 3700
	wait_until a_bystander_is_seen 2
	tell wake 0
	assert_match "$(tail -n 1 "$BYSTANDER/log")" ' n=0 .* ret=0 '
	assert_eq "$(count "$BYSTANDER" unpaired)" 0
	put "$NEST/enable" 0
	put "$NEST/enable" 1
	assert_eq "$(count "$NEST" events missed unpaired)" $((calls += 3700))
}

# A thread's start is known to a hundredth of a second.
test_a_thread_that_has_the_id_of_an_exited_one_is_not_taken_for_it() {
	mount_in_pid_namespace
	mkdir "$NEST"
	# shellcheck disable=SC2016 # for the shell in the namespace
	start_calls nsenter --target "$DAEMON" --pid bash -c '
		"$0" <<<"exit 3" >/dev/null &
		exited=$!
		wait
		sleep 0.03
		echo $((exited - 1)) >/proc/sys/kernel/ns_last_pid
		"$0" <&0 &
		(($! == exited)) || kill $!
		wait' "$UNENDED"
	assert_eq "$(count "$NEST" unpaired)" 3
	tell return 2
	assert_lines "$(whole_levels)" 2 1
	assert_eq "$(count "$NEST" unpaired)" 3
}
