# A start's stack in the kernel, which is that of another task than the end's.
# needs: tools
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	fixture starts "$CC" -O0 -g -no-pie -fno-omit-frame-pointer starts.c
}

sleeps_in_read() {
	[[ $(<"/proc/$1/comm") == starts && $(<"/proc/$1/stack") == *pipe_read* ]]
}

test_a_sleeper_shows_where_it_fell_asleep() {
	local switch=tracepoint/sched/sched_switch/entry sleeper
	local frames='main;await_input;[^"]*pipe_read;[^"]*schedule'
	hide_debug_files
	mount_probefs
	mkfifo input
	exec 3<>input
	mkdir "$MNT/$switch"
	cd "$MNT/$switch" || return
	echo 0 >enable
	echo "$switch" >since
	echo next_pid=prev_pid >match
	echo next_pid start.comm start.tid start.stack >args
	echo 'start.comm == starts && start.stack ~ "*pipe_read*"' >filter
	echo 1 >enable

	"$FIXTURES/starts" sleep <&3 &
	sleeper=$!
	wait_until sleeps_in_read "$sleeper"
	echo >&3
	wait "$sleeper"
	assert_match "$(timeless log | tail -n 1)" \
		"^start.comm=\"starts\" start.tid=$sleeper start.stack=\"[^\"]*$frames\" next_pid=$sleeper\$"

	echo 'start.comm == starts' >filter
	echo start.comm start.stack >by
	assert_contains "$(<info)" 'counted in the kernel'
	"$FIXTURES/starts" sleep <&3 &
	sleeper=$!
	wait_until sleeps_in_read "$sleeper"
	echo >&3
	wait "$sleeper"
	assert grep -E "^starts;.*$frames [0-9]+\$" top
}
