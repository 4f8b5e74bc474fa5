# The life and the refusals of since, match, by and value. spans.sh has the pairing itself.
# shellcheck disable=SC2016 # $uid and its like are probefs's words
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	fixture markers/copied "$CC" -O2 -fuse-ld=lld -DCOPIED=65536 markers/{shop,guarded}.c
}

# Starts in a probe on leaf(), which trunk() reaches once with the same `round`.
enter_leaf() {
	mount_calls "$@"
	TRUNK=bin$CALLS/trunk
	mkdir "$BIN/leaf/entry"
	cd "$BIN/leaf/entry" || return
}

settings() {
	grep -H '' scope since args match filter stack by value enable
}

# refused ERRNO FILE TEXT PART...: and no setting changes.
refused() {
	local before
	before=$(settings)
	assert_refused "$1" put "$2" "$3"
	assert_contains "$REFUSAL" "${@:4}"
	assert_eq "$(settings)" "$before"
}

reads_back() {
	echo "$2" >"$1"
	assert_eq "$(<"$1")" "$3"
}

leases() {
	grep -c "LEASE  *ACTIVE  *READ  *$DAEMON " /proc/locks || true
}

has_reason() {
	[[ $(<stats) == *'state stale'*"$1"* ]]
}

test_since_reads_back_in_one_form() {
	local path line
	enter_leaf
	ln -s "$CALLS" "$TMP/link"
	ln -s "$MNT" "$TMP/mount"
	mkdir "$MNT/$TRUNK/entry@other"
	for path in "$MNT/$TRUNK/entry/" "//$TRUNK/./line/../entry@label" $' \t'"$TRUNK/entry"$'\r\n' \
		"$TMP/mount/bin$TMP/link/trunk/entry" probes/2; do
		reads_back since "$path" "$TRUNK/entry"
	done
	rmdir "$MNT/$TRUNK/entry@other"
	"$CALLS" trunk 2
	assert_lines "$(timeless log)" round=0 round=1
	assert_eq "$(value_of stats unpaired)" 0

	line=$(line_of callees.c 'the product is known')
	reads_back since "bin$CALLS/scale/line/0$line" "bin$CALLS/scale/line/$line"
	reads_back since "bin$CALLS/scale/line/+2" "bin$CALLS/scale/line/+2"
	reads_back since "$TRUNK/offset/0" "$TRUNK/offset/0x0"
	reads_back since "bin$CALLS/step_*/return" "bin$CALLS/step_*/return"
	path=bin$FIXTURES/markers/copied/sdt:shop:sale/entry
	reads_back since "$path" "$path"
	assert_contains "$(<info)" "since $path"
	assert_eq "$(ls "$MNT/probes")" 1
}

test_a_bad_path_is_refused_with_the_place_and_what_exists() {
	local program=bin$CALLS/
	enter_leaf
	echo "$TRUNK/entry" >since
	refused ENOENT since kernal/vfs_read/entry 'column 1: kernal' ' kernel/' ' tracepoint/' "$MNT"
	refused ENOENT since "${program}trnk/entry" "column $((${#program} + 1)):" trunk
	refused ENOENT since "$MNT/bin/none/f/entry" "column $((${#MNT} + 6)):" /none
	refused ENOENT since probes/9 'column 8:' 'no 9 in probes/'
	refused EINVAL since timer/99x/entry 'EINVAL: at column 9: the unit'
	refused EINVAL since ../entry 'column 1:' ' bin/'
	refused EINVAL since errors ' bin/'
	refused EINVAL since "$program" 'add a function'
	refused EINVAL since "$TRUNK" 'trunk is a folder' 'entry, return, line/N'
	refused EINVAL since "$TRUNK/line" 'add the number'
	refused EINVAL since "$TRUNK/exit" "column $((${#TRUNK} + 2)):" 'entry, return'
	refused EINVAL since "$TRUNK/entry/events" "column $((${#TRUNK} + 8)):" 'leave out events'
	refused ERANGE since "$TRUNK/line/1" "at $TRUNK/line/1:"
	refused EOPNOTSUPP since "$TRUNK/call" 'entry, return'
	assert_eq "$(leases)" 2
	mkdir ../call
	assert_refused EOPNOTSUPP put ../call/since "$TRUNK/entry"
}

test_match_takes_fields_and_values_and_shows_none_of_them() {
	enter_leaf
	refused EINVAL match round 'first write' since
	echo "$TRUNK/entry" >since
	reads_back match $' round = start.arg1 ,TID,\r\n\n$pid' 'round=start.arg1 TID $pid'
	assert_eq "$(<args)" round
	"$CALLS" trunk 2
	assert_lines "$(timeless log)" round=0 round=1

	reads_back match $'(unsigned\tint)round, (round + 1)=(1 + round)' '(unsigned int)round (round + 1)=(1 + round)'
	"$CALLS" trunk 2
	assert_lines "$(timeless log)" round=0 round=1

	echo 'mine=round first=start.round' >args
	reads_back match mine=first mine=first
	"$CALLS" trunk 1
	assert_eq "$(timeless log | tr ' ' '\n' | sort | xargs)" 'first=0 mine=0'
}

test_a_match_that_could_never_hold_is_refused() {
	enter_leaf
	echo "bin$CALLS/greet/entry" >since
	refused EINVAL match 'tid round=name' 'column 5:' 'start.name is a string and round a number'
	refused EINVAL match 'comm=tid' 'comm is a string'
	refused EINVAL match 'tid, round=nmae' 'column 12:' nmae name
	refused EINVAL match 'rund=name' 'column 1:' rund round
	refused EINVAL match 'round=name:u8[4]' 'column 7:' 'an array'
	refused EINVAL match 'round==name' 'column 7:' 'single ='
	refused EINVAL args '(round - start.round)' 'start. goes once'
	refused EINVAL match 'round=' 'column 7:' missing
	refused EINVAL match 'start.name=round' 'comes first'
	refused EINVAL match duration 'cannot pair'
	refused EINVAL match '$params' 'list of variables'
	refused E2BIG match "$(printf 'tid %.0s' {0..16})" 'column 65:'
	reads_back match round=name:x64 round=name:x64
}

test_a_change_that_would_break_another_setting_is_refused() {
	local pair
	enter_leaf
	echo "$TRUNK/entry" >since
	for pair in args=start.round match=round 'filter=duration > 1' by=start.comm value=duration; do
		echo "${pair#*=}" >"${pair%%=*}"
		refused EINVAL since '' "an empty since does not suit ${pair%%=*}, so clear that first"
		if [[ $pair == *round ]]; then
			refused EINVAL since "bin$CALLS/add/entry" "this since does not suit ${pair%%=*}"
		fi
		rm "${pair%%=*}"
	done
	echo 'n=start.round' >args
	for pair in match=round=n 'filter=n > 1' by=n value=n; do
		echo "${pair#*=}" >"${pair%%=*}"
		refused EINVAL args round "these args do not suit ${pair%%=*}, so clear that first"
		rm "${pair%%=*}"
	done
	refused EINVAL args 'n=start.nothing' nothing round
	refused EINVAL by 'n  nothing' 'column 4:' 'no field nothing'
	refused EINVAL value start.comm 'at column 1: start.comm is text' 'whole number'
	refused EINVAL value 'tid  cpu' 'at column 6: value takes one field'

	rm args
	: >since
	assert_lines "$(settings)" args:round enable:1
	assert_lacks "$(assert cat stats)" unpaired
	assert_eq "$(leases)" 1
	"$CALLS" trunk 1
	assert_eq "$(fields log)" round=0
}

test_hidden_fields_come_and_go_and_the_history_stays() {
	local plain
	enter_leaf
	plain=$(wc -l <program)
	start_calls
	echo "pid == $PID" >filter
	tell trunk 1
	echo 'uid $ppid' >by
	echo '$pid' >value
	tell trunk 2
	"$CALLS" trunk 1
	assert_eq "$(tops .)" "$((2 * PID)) $UID $BASHPID"
	assert_lines "$(fields log)" round=0 round=0 round=1
	assert_eq "$(<args)" round

	rm filter by value
	assert_eq "$(wc -l <program)" "$plain"

	echo '$uid pid=round' >args
	echo uid pid >by
	refused EINVAL args round 'do not suit by' 'column 5:' 'pid would mean another value'
	reads_back args pid=round pid=round
}

test_the_same_by_starts_again_with_the_same_programs() {
	local before
	enter_leaf
	echo round >by
	before=$(grep 'program ' info)
	"$CALLS" trunk 2
	echo ' round' >by
	"$CALLS" trunk 1
	assert_eq "$(tops .)" '1 0'
	assert_eq "$(grep 'program ' info)" "$before"
}

test_a_span_is_copied_and_removed_like_any_probe() {
	local wanted
	enter_leaf
	echo "pid $$" >scope
	echo "$TRUNK/entry" >since
	echo 'round first=start.round' >args
	echo round=first >match
	echo 'start.pid == pid' >filter
	echo user >stack
	echo start.comm >by
	echo first >value
	echo summary >enable
	wanted=$(settings)
	cd .. && mkdir entry@copy
	cp entry/{scope,since,args,match,filter,stack,by,value,enable} entry@copy
	assert_eq "$(cd entry@copy && settings)" "$wanted"
	rm -r entry
	"$CALLS" trunk 4
	assert_eq "$(tops entry@copy)" '6 calls'
	rm -r entry@copy
	assert_silent cat "$MNT/errors"
	assert_eq "$(leases)" 0
	assert has_no_events
}

test_the_sites_of_both_points_count_against_the_limit() {
	enter_leaf -o max_sites=2
	refused ENOSPC since "bin$CALLS/step_*/entry" '3 sites' max_sites=
	echo "$TRUNK/entry" >since
	assert_eq "$(value_of stats sites)" 2
}

test_rewriting_the_file_of_the_start_ends_the_probe() {
	cp "$CALLS" program
	cp "$CALLS" former
	enter_leaf
	echo "bin$TMP/former/trunk/entry" >since
	echo "bin$TMP/program/trunk/entry" >since
	cp "$CALLS" "$TMP/former"
	assert_eq "$(value_of stats state)" on

	cp "$FIXTURES/markers/copied" "$TMP/program"
	"$TMP/program" </dev/null
	wait_until has_reason 'since: it was taken out of the kernel because its file was opened'
	wait_until has_no_events
	assert_refused ENOENT put since "$TRUNK/entry"
}

test_the_probe_goes_stale_with_its_start() {
	cp "$CALLS" program
	cp "$CALLS" newer
	enter_leaf
	echo "bin$TMP/program/trunk/entry" >since
	mv "$TMP/newer" "$TMP/program"
	assert has_reason 'since: its file has been replaced'
	echo "bin$TMP/program/trunk/entry" >since
	assert_eq "$(value_of stats state)" on

	start_calls
	reads_back since "pid/$PID/exe/trunk/entry" "pid/$PID/exe/trunk/entry"
	"$CALLS" trunk 3
	tell trunk 1
	assert_eq "$(timeless log)" round=0
	stop_calls
	assert has_reason 'since: its process has ended'
}
