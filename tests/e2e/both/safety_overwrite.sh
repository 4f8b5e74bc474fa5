# A probed program is overwritten at the worst moments, or where no lease can be had.
source "$CHECKOUT/tests/lib/parsers.sh"

fixtures() {
	build_calls
	fixture safety_other "$CC" -O0 -g calls.c callees.c
	fixture mapped_writer "$CC" -O2 mapped_writer.c
}

setup() {
	cp "$CALLS" program
	mount_probefs -o buffer=64K
	BIN=$MNT/bin$TMP/program ADD=$MNT/bin$TMP/program/add
}

# freeze PID...: until `thaw`, or the end of the test.
freeze() {
	FROZEN=("$@")
	trap thaw EXIT
	kill -STOP "$@"
}

thaw() {
	kill -CONT "${FROZEN[@]}"
}

has_leases() {
	[[ $(grep -c "LEASE  *ACTIVE  *READ  *$DAEMON " /proc/locks) == "$1" ]]
}

# is_writing PID: it is waiting for a FUSE daemon to answer a write.
is_writing() {
	[[ $(<"/proc/$1/stack") == *fuse*sys_write* ]]
}

has_reason() {
	[[ $(<"$1/stats") == *'state stale'*"$2"* ]]
}

lacks_note() {
	[[ $(<"$ADD/entry/info") != *'no lease'* ]]
}

# Unlike `cp`, it does not come back when the kernel has run out of patience and ends the lease.
overwrite() {
	wait_until dd if="$1" of=program oflag=nonblock bs=1M status=none 2>/dev/null
}

# A breakpoint makes a private copy of its page.
pages_with_breakpoints() {
	awk -v file="$TMP/program" '
		/^[0-9a-f]+-/ { is_code = $2 == "r-xp" && $6 == file; mappings += is_code }
		is_code && $1 == "Anonymous:" { pages += $2 > 0 }
		END { print mappings ? pages : "no mapping" }' "/proc/$PID/smaps"
}

assert_runs_untouched() {
	start_calls ./program
	tell add 1
	assert_eq "$(pages_with_breakpoints)" 0
	stop_calls
}

test_a_writer_that_comes_while_mkdir_parses() {
	local parsers maker
	read -ra parsers < <(parsers)
	exec 3<"$ADD"
	freeze "${parsers[@]}"
	assert_errno EBUSY mkdir /proc/self/fd/3/entry &
	maker=$!
	wait_until has_leases 1
	overwrite "$FIXTURES/safety_other"
	thaw
	wait "$maker"
	exec 3<&-
	assert_contains "$(tail -n 1 "$MNT/errors")" 'was being written or replaced'
	assert has_no_events
	assert_runs_untouched

	mkdir "$ADD/entry"
	./program add 1
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 0)"
}

test_a_parse_from_the_middle_of_a_write_is_not_used() {
	local before
	cp "$FIXTURES/safety_other" program
	truncate -s 1M program
	start_calls "$FIXTURES/mapped_writer" program "$CALLS"
	before=$(stat -c '%s %y %z' program)
	cat "$ADD/info" >/dev/null
	tell write now
	stop_calls
	assert_eq "$(stat -c '%s %y %z' program)" "$before"

	mkdir "$ADD/entry"
	./program add 2
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 1)"
}

test_a_writer_waits_for_no_change_no_parser_and_no_supervisor() {
	local parsers name parsing switching other=$MNT/bin$CALLS/add/entry
	read -ra parsers < <(parsers)
	mkdir "$ADD"/entry@{plain,changing,filtered,stack} "$other"
	echo 'b == 100' >"$ADD/entry@filtered/filter"
	# shellcheck disable=SC2016 # the kernel's variable
	echo 'a b top=+0($stack):string' >"$ADD/entry@filtered/args"
	echo user >"$ADD/entry@stack/stack"
	start_calls ./program
	tell add-one 7
	assert_eq "$(pages_with_breakpoints)" 1
	stop_calls
	cat "$ADD/entry@stack/log" >/dev/null # naming its stack needs a parser

	# Opened now, since a path through a function's folder needs a parser.
	exec 3<"$ADD/entry@changing" 4<"$other"
	freeze "${parsers[@]}" "$(supervisor_of "$DAEMON")"
	echo c=b >>/proc/self/fd/3/args &
	parsing=$!
	echo 0 >>/proc/self/fd/4/enable &
	switching=$!
	wait_until is_writing "$parsing"
	wait_until is_writing "$switching"
	overwrite "$FIXTURES/safety_other"
	assert_runs_untouched
	assert has_reason /proc/self/fd/3 'opened for writing'

	thaw
	exec 3<&- 4<&-
	wait "$switching"
	assert_exits "$parsing" 1
	for name in plain changing filtered stack; do
		assert_eq "$(grep -o 'a=[0-9]* b=100' "$ADD/entry@$name/log")" 'a=7 b=100'
		wait_until has_value "$ADD/entry@$name/stats" sites 0
	done
	assert has_value "$other/stats" state off
}

test_a_file_without_a_lease_is_watched() {
	exec 3<>program
	mkdir "$ADD/entry"
	assert_contains "$(<"$ADD/entry/info")" 'note no lease on the file (it is open for writing'
	assert has_value "$ADD/entry/stats" state on
	cat "$CALLS" >&3
	exec 3>&-
	wait_until has_no_events
	assert has_reason "$ADD/entry" 'was written to'
	assert_runs_untouched
	rmdir "$ADD/entry"

	# inotify says nothing of a write through a mapping.
	exec 3<>program
	mkdir "$ADD/entry"
	"$FIXTURES/mapped_writer" program "$CALLS" </dev/null
	wait_until has_reason "$ADD/entry" 'was written to'
	rmdir "$ADD/entry"

	# The lease is taken as soon as it can be.
	mkdir "$ADD/entry"
	exec 3>&-
	wait_until lacks_note
	./program add 1
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 0)"
	cp "$FIXTURES/safety_other" program
	assert_runs_untouched
	assert has_reason "$ADD/entry" 'opened for writing'
}

test_a_copy_up_makes_a_probe_stale_unless_it_still_sees_the_file() {
	local name merged=$MNT/bin$TMP/layers/merged
	# A guest's root is an overlay, which cannot be another's upper layer.
	mkdir layers
	mount -t tmpfs layers layers
	cd layers || return
	mkdir lower upper work merged
	for name in touched written running; do
		cp "$CALLS" "lower/$name"
	done
	mount -t overlay merged -o "lowerdir=$PWD/lower,upperdir=$PWD/upper,workdir=$PWD/work,metacopy=off" merged
	start_calls merged/running
	mkdir "$merged"/{touched,written}/add/entry "$MNT/pid/$PID/exe/add/entry"

	chmod 775 merged/touched merged/running
	assert has_reason "$merged/touched/add/entry" 'overlayfs has copied its file up'
	cp "$FIXTURES/safety_other" merged/written
	assert has_reason "$merged/written/add/entry" 'opened for writing'
	tell add 1
	assert has_value "$MNT/pid/$PID/exe/add/entry/stats" state on
	assert_eq "$(fields "$MNT/pid/$PID/exe/add/entry/log")" "$(adds 0 0)"

	rmdir "$merged/touched/add/entry"
	mkdir "$merged/touched/add/entry"
	chmod 755 merged/touched
	merged/touched add 1
	assert has_value "$merged/touched/add/entry/stats" state on
	assert_eq "$(fields "$merged/touched/add/entry/log")" "$(adds 0 0)"
}
