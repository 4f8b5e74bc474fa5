# Globs, the merged stream and the flight recorder.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
}

test_a_glob_is_one_probe_and_the_root_merges_all() {
	local glob number
	mount_calls
	glob="$BIN/step_*/entry"
	mkdir "$glob"
	number=$(ls "$MNT/probes")
	assert_eq "$(value_of "$glob/stats" sites)" 2
	"$CALLS" step 1
	exec 3<"$MNT/events" 4<"$MNT/events.json"
	mkdir "$ADD/return"
	echo function >"$glob/by"
	"$CALLS" pin 0 add 1 pin 1 step 1 pin 0 add-one 1
	assert_lines "$(head -n 4 <&3 | events)" \
		"add/return ret=100 probe=$((number + 1))" \
		"step_up/entry height=0 probe=$number" \
		"step_over/entry obstacle=\"log\" width=7 probe=$number" \
		"add/return ret=101 probe=$((number + 1))"
	assert_match "$(head -n 1 <&4)" "\"function\":\"add\".*\"probe\":$((number + 1))[,}]"
	assert_lines "$(tops "$glob" | sort)" '1 step_over' '1 step_up'
}

# A ring of 64K holds 1,023 records of add(). The daemon is woken at three quarters of that, so 200
# more find room however late it is.
test_the_flight_recorder_keeps_the_newest_and_lets_the_daemon_sleep() {
	local before probe delivered lost
	mount_calls -o buffer=64K,history=64K
	start_calls
	mkdir "$ADD"/{entry,entry@scoped}
	echo "pid $PID" >"$ADD/entry@scoped/scope"
	wait_until has_nothing_due
	wait_until is_idle
	before=$(wake_ups)
	tell pin 0 add-on 600 nap 200
	assert_eq "$(wake_ups)" "$before"
	for _ in {1..7}; do
		tell add-on 200
		wait_until has_nothing_due
	done
	for probe in entry entry@scoped; do
		cat "$ADD/$probe/log" >out
		read -r delivered lost < <(account out)
		assert_eq $((delivered + lost)) 2000
		assert_lines "$(cut -c 1 out | tr 0-9 e | uniq)" '#' e
		# The history holds the events as well as their text, so the text gets only a share.
		assert test "$(wc -c <out)" -ge 16384 -a "$(wc -c <out)" -le 65536
		# The daemon has read no more than the ring could hold.
		assert test "$(value_of "$ADD/$probe/stats" records)" -le 1024
	done
	wait_until is_idle
}

test_a_waiting_reader_lets_the_daemon_sleep_until_a_hit() {
	local round probe
	mount_calls
	start_calls
	mkdir "$ADD/entry" "$MNT/pid/$PID/exe/add/entry"
	follow "$ADD/entry" everybody
	follow "$MNT/pid/$PID/exe/add/entry" scoped
	for round in 1 2 3; do
		wait_until is_idle
		case $round in 1) tell add-one 1 ;; 2) tell thread 2 ;; 3) tell child 3 ;; esac
		for probe in everybody scoped; do
			wait_until has_lines "$probe" "$round"
		done
	done
	assert_lines "$(fields scoped)" 'a=1 b=100' 'a=2 b=200' 'a=3 b=300'
}
