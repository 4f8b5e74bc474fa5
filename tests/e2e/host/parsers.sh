# A parser that crashes, hangs or runs away costs one request, and nothing else.
# timeout: 200
source "$CHECKOUT/tests/lib/parsers.sh"
source "$CHECKOUT/tests/lib/family.sh"
source "$CHECKOUT/tests/lib/namespaces.sh"

fixtures() {
	build_calls
	build_family
	fixture parser_faults.so "$CC" -O0 -shared -fPIC parser_faults.c
}

# mount_faulty [OPTION...]: with a probe on add() and a reader of it, which `still_serves` checks.
mount_faulty() {
	local name
	for name in crashes loops grows waits good; do
		cp "$CALLS" "$name"
	done
	ulimit -c 0
	LD_PRELOAD=$FIXTURES/parser_faults.so "$PROBEFS" -o "cachedir=$TMP/cache,buffer=64K" "$@" "$MNT"
	watch_mount
	HERE=$MNT/bin$TMP ADD=$MNT/bin$CALLS/add
	mkdir "$ADD/entry"
	follow "$ADD/entry" seen
}

still_serves() {
	"$CALLS" add-one 7
	wait_until has_lines seen 1
	assert_eq "$(fields seen)" 'a=7 b=100'
	mkdir "$HERE/good/add/entry"
	./good add-one 8
	assert_eq "$(fields "$HERE/good/add/entry/log")" 'a=8 b=100'
}

test_a_crash_refuses_that_request_and_names_the_file() {
	mount_faulty
	assert_refused EIO ls "$HERE/crashes"
	assert_contains "$REFUSAL" 'the parser died (Segmentation fault)' "while reading $TMP/crashes;"
	assert_errno EIO mkdir "$HERE/crashes/add/entry"
	still_serves
	# The dead have been reaped.
	assert_eq "$(pgrep -P "$DAEMON" -x probefs-parser | sort)" "$(parsers | xargs -n 1 | sort)"
}

test_an_endless_loop_is_refused() {
	mount_faulty -o parse_time=4
	assert_refused EIO ls "$HERE/loops"
	assert_contains "$REFUSAL" 'got nowhere for 4 s' "$TMP/loops" parse_time=
	still_serves
}

test_runaway_memory_is_refused() {
	mount_faulty -o parse_memory=32M
	assert_refused EIO ls "$HERE/grows"
	assert_contains "$REFUSAL" 'more than 32 MiB' "$TMP/grows" parse_memory=
	still_serves
}

test_a_death_while_idle_is_nobodys_fault_even_if_the_binary_is_gone() {
	cp "$PROBEFS" probefs
	PROBEFS=$TMP/probefs mount_faulty
	rm probefs
	cp /bin/false probefs
	kill_parsers SEGV
	echo a >"$ADD/entry/args"
	echo 'a b' >"$ADD/entry/args"
	still_serves
	assert_eq "$(<"$MNT/errors")" ''
	assert has_value "$MNT/status" parser_restarts 1
}

test_a_request_in_flight_is_neither_held_up_nor_blamed_by_others() {
	mount_faulty
	ls "$HERE/waits" >listed &
	wait_until has_lines waits.held 1
	assert_refused EIO ls "$HERE/crashes"
	still_serves

	# A parser that has read other files gets a successor and a second try.
	kill -SEGV "$(<waits.held)"
	wait_until has_lines waits.held 2
	touch release
	wait $!
	assert_eq "$(<listed)" "$(ls "$HERE/good")"
}

test_a_second_death_in_one_request_is_refused() {
	local round
	mount_faulty
	assert_errno EIO ls "$HERE/waits" &
	for round in 1 2; do
		wait_until has_lines waits.held "$round"
		kill -SEGV "$(tail -n 1 waits.held)"
	done
	wait $!
	still_serves
}

test_a_file_that_hangs_or_crashes_in_a_stack_is_named_by_its_file() {
	local name
	mount_faulty -o parse_time=4
	for name in crashes loops; do
		mkdir "$HERE/good/leaf/entry"
		echo user >"$HERE/good/leaf/entry/stack"
		mv good "is-$name"
		"./is-$name" trunk 1
		assert_contains "$(<"$HERE/good/leaf/entry/log")" "stack=\"[truncated];[is-$name]\""
		rmdir "$HERE/good/leaf/entry"
		cp "$CALLS" good
	done
	still_serves
}

# Had the others waited until the parser was given up on, the frames would have no names.
test_a_stack_that_waits_for_a_parser_holds_no_lock_that_other_probes_need() {
	local leaf reader
	mount_faulty
	leaf=$HERE/good/leaf/entry
	mkdir "$leaf"
	echo user >"$leaf/stack"
	mv good is-waits
	./is-waits trunk 1
	cat "$leaf/log" >stacks &
	reader=$!
	wait_until has_lines waits.held 1
	"$CALLS" add-one 7
	assert_lines "$(ls "$MNT/probes")" 1 2
	assert has_value "$ADD/entry/stats" events 1
	assert_eq "$(fields "$ADD/entry/log")" 'a=7 b=100'
	touch release
	wait "$reader"
	assert_contains "$(<stacks)" ';main;'
}

test_a_parser_that_cannot_be_started_is_a_refusal() {
	mount_faulty
	kill_parsers KILL
	touch no-fork
	assert_refused ENOMEM ls "$HERE/good"
	assert_contains "$REFUSAL" 'cannot start a parser'
	rm no-fork

	prlimit --pid "$DAEMON" --nofile=1:
	assert_refused ENOSPC put "$ADD/entry/args" a
	assert_contains "$REFUSAL" 'cannot start a parser' 'open files'
	prlimit --pid "$DAEMON" --nofile=1024:
	still_serves
}

# all_end COMMAND...: is given the daemon while a parser is stuck in a request.
all_end() {
	local all parser
	mount_faulty
	kill_parsers KILL
	refute ls "$HERE/waits" 2>/dev/null &
	wait_until has_lines waits.held 1
	all=$(parsers)
	"$@" "$DAEMON"
	wait_for_daemon
	for parser in $all; do
		wait_until has_exited "$parser"
	done
	wait $!
	wait_until is_unmounted
	wait_until is_clean
}

test_parsers_end_with_a_killed_daemon() { # needs: quiet
	all_end kill -KILL
}

test_a_stuck_parser_does_not_hold_up_the_end() { # needs: quiet
	all_end kill -TERM
}

test_parsers_hold_nothing_of_the_daemons_and_sleep() {
	local parser held
	mount_faulty
	kill_parsers KILL
	ls "$HERE/good" >/dev/null
	for parser in $(parsers); do
		! has_exited "$parser" || continue
		held=$(readlink "/proc/$parser/fd/"*)
		assert_contains "$held" "$TMP/good"
		assert_lacks "$held" /dev/fuse tracing anon_inode
		assert_eq "$(<"/proc/$parser/comm")" probefs-parser
		wait_until grep -q 'unix_stream_data_wait\|unix_stream_read' "/proc/$parser/stack"
	done
	assert test -n "$held"
}

# Nobody else takes pids in the namespace, so a former parser's is sure to be free.
test_only_probefs_is_left_out_and_not_its_name_or_a_former_pid() {
	local own=$MNT/bin$TMP/probefs probe=$MNT/bin$FAMILY/note/entry before former parser
	cp "$PROBEFS" probefs
	PROBEFS=$TMP/probefs mount_in_pid_namespace
	mkdir "$own"/{program_read,capture_open}/entry
	before=$(parsers)
	for parser in $(pgrep -P "$DAEMON" -x probefs-parser); do
		kill -KILL "$parser"
		wait_until has_exited "$parser"
	done
	mkdir "$probe"
	for parser in $before; do
		[[ " $(parsers) " == *" $parser "* ]] || former=$parser
	done
	nsenter --target "$DAEMON" --pid "$FAMILY" name probefs note 1001 name probefs-parser as "$former"
	"$FAMILY" name probefs-guard note 1002
	assert_eq "$(noted "$probe")" "1001 $former 1002"
	assert_silent cat "$own"/{program_read,capture_open}/entry/log
}

test_the_hits_of_a_restarted_parser_are_left_out() {
	cp "$PROBEFS" probefs
	PROBEFS=$TMP/probefs mount_faulty
	mkdir "$HERE/probefs/"{program_read,options_parse}/entry
	kill_parsers KILL
	still_serves
	./probefs --version >/dev/null
	assert has_value "$HERE/probefs/options_parse/entry/stats" events 1
	assert has_value "$HERE/probefs/program_read/entry/stats" events 0
}

# browse PROGRAM: whatever comes of it.
browse() {
	ls "$1" >/dev/null 2>&1 || true
	cat "$1"/{add,run,paint,'*'}/{info,lines} >/dev/null 2>&1 || true
	! mkdir "$1/paint/entry" 2>/dev/null || rmdir "$1/paint/entry"
}

test_damaged_dwarf_gives_a_refusal_or_a_probe() {
	local name start size round
	mount_faulty
	RANDOM=11
	while read -r name start size; do
		for round in 1 2 3; do
			cp "$CALLS" "$name$round"
			spoil "$name$round" $((0x$start)) $((0x$size)) $((round * round))
			browse "$HERE/$name$round"
		done
	done < <(objdump -h "$CALLS" | awk '$2 ~ /^\.debug_/ { print substr($2, 2), $6, $3 }')
	assert test -e debug_info3
	still_serves
}

test_a_damaged_cache_file_is_built_again() {
	local index round
	mount_faulty
	index=$(echo cache/*.index)
	cp "$index" intact
	ls "$MNT/bin$CALLS" >names
	RANDOM=12
	for round in {1..12}; do
		kill_parsers KILL
		spoil "$index" 0 "$(stat -c %s intact)" "$round"
		((round % 4)) || truncate -s $((RANDOM % 200)) "$index"
		assert_eq "$(ls "$MNT/bin$CALLS")" "$(<names)"
		assert cmp "$index" intact
	done
	still_serves
}

test_a_fifo_or_the_mount_itself_in_place_of_a_dwo_file_blocks_nothing() { # needs: tools
	mount_faulty
	mkdir split
	(cd split && "$CC" -O2 -g -gsplit-dwarf "$SOURCES"/{calls,callees}.c -o program)
	rm split/*.dwo
	mkfifo split/program-callees.dwo
	ln -s "$HERE/split/program/leaf/info" split/program-calls.dwo
	kill_parsers KILL
	assert_contains "$(<"$HERE/split/program/add/info")" '.dwo files of 2 source files were not found'
	still_serves
}

# One that was left out would reach the daemon as 0. The daemon itself sets the four exceptions.
test_every_member_of_a_plan_is_sent() {
	local member members
	members=$(sed -nE '/^struct [a-z]+ \{/,/^\}/ s/^\t[a-zA-Z][^;]*[ *]([a-z_]+);.*/\1/p' "$CHECKOUT/resolver/plan/plan.h")
	assert_contains "$members" address guards condition modules
	for member in $members; do
		[[ $member == @(file|timer|start|match) ]] || assert grep -q -- "->$member\b" "$CHECKOUT/resolver/remote/wire_plan.c"
	done
}
