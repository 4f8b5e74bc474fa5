# The world changes under a probe, or refuses it half way.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
	fixture safety_other "$CC" -O0 -g calls.c callees.c
	fixture safety_faults.so "$CC" -O2 -shared -fPIC safety_faults.c
}

test_a_program_rewritten_in_place_is_not_harmed() {
	local probe=$MNT/bin$TMP/program/add/entry
	cp "$CALLS" program
	mount_probefs
	mkdir "$probe"
	follow "$probe" out
	./program add 2
	refute has_nothing_armed
	cp "$FIXTURES/safety_other" program
	assert has_nothing_armed
	./program add 3 paint 1 descend 4
	assert_exits $! 0
	wait_until has_no_events
	assert_eq "$(fields out)" "$(adds 0 1)"
	assert_contains "$(<"$probe/stats")" 'state stale' 'opened for writing'
	assert_refused ENOENT put "$probe/args" a
	rmdir "$probe"
	mkdir "$probe"
	./program add 1
	assert_eq "$(fields "$probe/log")" "$(adds 0 0)"
}

delete_event() {
	echo "-:$1" >>"$TRACEFS/uprobe_events"
}

test_another_tool_can_delete_the_event_only_while_it_is_off() {
	local event probe
	mount_calls
	probe=$ADD/entry
	mkdir "$probe"
	event=$(value_of "$probe/info" event)
	echo 0 >"$TRACEFS/events/$event/enable"
	assert_errno EBUSY delete_event "$event"
	"$CALLS" add-one 0
	assert has_value "$probe/stats" state on
	echo 0 >"$probe/enable"
	delete_event "$event"
	echo 1 >"$probe/enable"
	"$CALLS" add-one 1
	assert has_value "$probe/stats" state on
	assert_eq "$(fields "$probe/log")" "$(adds 0 1)"
}

# undone_at_every_step BREAK ERRNO COMMAND...: breaks it at step 1, 2... until it gets through.
undone_at_every_step() {
	local step before most
	most=$((50 + 3 * $(ring_count)))
	before=$(definitions)
	for ((step = 1; step < most; step++)); do
		"$1" "$step"
		"${@:3}" 2>/dev/null && break
		"$1" 0
		assert_contains "$(tail -n 1 "$MNT/errors")" "$2"
		assert_eq "$(definitions)" "$before"
		assert has_value "$MNT/status" memory_used "$USED"
	done
	"$1" 0
	assert test "$step" -gt 3 -a "$step" -lt "$most"
}

run_out_of_memory() {
	printf '%-8d' "$1" >"$COUNTDOWN"
}

run_out_of_descriptors() {
	local limit=4096 free=0
	if (($1)); then
		for ((limit = 0; free < $1 - 1; limit++)); do
			[[ -e /proc/$DAEMON/fd/$limit ]] || free=$((free + 1))
		done
	fi
	prlimit --pid "$DAEMON" --nofile="$limit:"
}

check_rollback() {
	local per_probe
	per_probe=$(($(ring_count) * 65536))
	cd "$ADD" || return
	cat info >/dev/null
	USED=0 undone_at_every_step "$@" mkdir entry
	"$CALLS" add-one 0
	assert_eq "$(fields entry/log)" "$(adds 0 0)"
	USED=$per_probe undone_at_every_step "$@" put entry/scope "pid $$"
	"$CALLS" add-one 1
	assert_eq "$(fields entry/log)" "$(adds 1 1)"
}

test_lack_of_memory_at_any_step_rolls_back() {
	export COUNTDOWN=$TMP/countdown
	mkdir -p "$MNT"
	LD_PRELOAD=$FIXTURES/safety_faults.so "$PROBEFS" -o buffer=64K "$MNT"
	watch_mount
	ADD=$MNT/bin$CALLS/add
	check_rollback run_out_of_memory ENOMEM
}

test_lack_of_descriptors_at_any_step_rolls_back() {
	mount_calls -o buffer=64K
	check_rollback run_out_of_descriptors 'open files'
}

# The kernel keeps the name of a file that was open during the removal, and with it the probe's node.
test_a_reader_that_outlives_its_probe_leaves_nothing_held() {
	local round before
	mount_calls
	mkdir "$ADD/entry"
	rmdir "$ADD/entry"
	before=$(descriptors)
	for round in 0 1 2; do
		mkdir "$ADD/call"
		"$CALLS" add-one "$round"
		exec 3<"$ADD/call/log" 4<"$ADD/call/args"
		rmdir "$ADD/call"
		assert_eq "$(timeless <&3)" "a=$round b=100 ret=$((round + 100))"
		exec 3<&- 4<&-
	done
	wait_until has_value "$MNT/status" readers 0
	assert_eq "$(descriptors)" "$before"
}
