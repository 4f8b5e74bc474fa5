# Counting events by their fields.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

setup() {
	mount_calls
	PAINT=$BIN/paint/entry
}

test_top_counts_since_by_was_written_largest_first() {
	mkdir "$PAINT"
	"$CALLS" paint 1
	echo comm >"$PAINT/by"
	"$CALLS" name few paint 1 name many paint 3 name some paint 2
	assert_lines "$(tops "$PAINT")" '12 many' '8 some' '4 few'
	assert_eq "$(wc -l <"$PAINT/log")" 28
	echo colour >"$PAINT/by"
	assert_silent tops "$PAINT"
	"$CALLS" paint 2
	assert_eq "$(tops "$PAINT" | head -n 1)" '4 GREEN'
	assert_lines "$(tops "$PAINT" | sort)" '2 BLUE' '2 RED' '4 GREEN'
}

test_top_takes_several_keys_and_counts_what_passes_the_filter() {
	mkdir "$PAINT"
	echo 'colour == GREEN' >"$PAINT/filter"
	echo 'tid name' >"$PAINT/by"
	start_calls
	tell paint 3
	assert_lines "$(tops "$PAINT" | sort)" "3 $PID \"fence\"" "3 $PID \"gate\""
}

test_top_by_result() {
	mkdir "$BIN/nap/call"
	echo ret >"$BIN/nap/call/by"
	"$CALLS" fail 2 nap 0 fail 2
	assert_lines "$(tops "$BIN/nap/call")" '2 -2' '1 0'
}

test_top_counts_more_events_than_the_history_holds() {
	unmount_probefs
	mount_calls -o history=64K
	mkdir "$ADD/entry"
	echo b >"$ADD/entry/by"
	"$CALLS" add 50000
	assert_eq "$(tops "$ADD/entry")" '50000 100'
}

test_top_says_when_it_has_dropped_keys() {
	mkdir "$ADD/entry"
	echo a >"$ADD/entry/by"
	"$CALLS" add 300000
	tops "$ADD/entry" >out
	assert_match "$(grep '^#' out)" 'dropped'
	assert test "$(wc -l <out)" -lt 300000
	assert_eq "$(grep -v '^#' out | cut -d' ' -f1 | uniq)" 1
}
