# `value`, the files that show sums, what starts them again, and `enable` set to `summary`.
source "$CHECKOUT/tests/lib/safety.sh"

HEADING='# count sum min p50 p90 p99 max key'

fixtures() {
	build_calls
}

# enter FUNCTION [OPTION...]: mounts, and goes into a new probe on the function's entry.
enter() {
	mount_calls "${@:2}"
	mkdir "$BIN/$1/entry"
	cd "$BIN/$1/entry" || return
}

# Gives the probe a filter that every hit passes, and that only the daemon can apply.
leave_counting_to_the_daemon() {
	echo user >stack
	echo 'stack !~ "*nowhere*"' >filter
	assert_contains "$(<info)" 'kernel filter: none'
}

test_values_add_up_by_key_and_may_be_negative() {
	enter paint
	echo coats >value
	echo colour >by
	"$CALLS" paint 5
	assert_lines "$(<top)" '15 BLUE' '5 RED' '-10 GREEN'
	assert_lines "$(<summary)" "$HEADING" '5 15 3 3 3 3 3 BLUE' '5 5 1 1 1 1 1 RED' '10 -10 -4 -4 2 2 2 GREEN'
	assert_eq "$(tail -n 1 summary.json)" \
		'{"key":{"colour":"GREEN"},"count":10,"sum":-10,"min":-4,"p50":-4,"p90":2,"p99":2,"max":2,"buckets":[{"min":-7,"max":-4,"count":5},{"min":2,"max":3,"count":5}]}'
	assert_eq "$(head -n 7 hist | xargs)" 'count 20 min -4 p50 1 p90 3 p99 3 max 3 sum 10'

	echo comm name >by
	"$CALLS" name one paint 1 name two paint 2
	assert_lines "$(<top)" '6 two "front door"' '4 two "fence"' '3 one "front door"' '2 two "door"' \
		'2 one "fence"' '1 one "door"' '-4 one "gate"' '-8 two "gate"'
	assert_contains "$(head -n 1 summary.json)" '{"key":{"comm":"two","name":"front door"},"count":2,"sum":6,'

	: >by
	assert_eq "$(<top)" 16
	assert_lines "$(<summary)" "$HEADING" '32 16 -4 1 3 3 3'
}

test_an_unknown_value_adds_to_the_count_alone() {
	enter greet
	echo 'first=name[0]:u8' >args
	echo first >value
	echo comm >by
	"$CALLS" greet A greet-at 8 greet C greet-at 16 name other greet-at 8
	assert_lines "$(<top)" '132 calls' '0 other' '# unknown 3'
	assert_lines "$(<summary)" "$HEADING" '4 132 65 65 67 67 67 calls' '1 0 ? ? ? ? ? other' '# unknown 3'
	assert_eq "$(tail -n 1 summary.json)" '{"unknown":3}'
	assert_eq "$(value_of hist count) $(tail -n 1 hist)" '5 # unknown 3'
}

test_percentiles_are_within_one_percent() {
	local count sum min p50 p90 p99 max key
	enter add
	echo a >value
	echo b >by
	"$CALLS" add 10001
	read -r count sum min p50 p90 p99 max key < <(tail -n 1 summary)
	assert_eq "$count $sum $min $max $key" '10001 50005000 0 10000 100'
	assert test "$p50" -ge 4950 -a "$p50" -le 5050
	assert test "$p90" -ge 8910 -a "$p90" -le 9090
	assert test "$p99" -ge 9801 -a "$p99" -le 9999
	assert_eq "$(value_of hist p50) $(value_of hist p90) $(value_of hist p99)" "$p50 $p90 $p99"
}

test_truncating_top_starts_all_summaries_again() {
	local command
	enter add
	echo a >value
	echo b >by
	for command in ': >top' 'truncate -s 0 top' 'echo >top' 'printf " \r\n" >>top' 'cp /dev/null top'; do
		"$CALLS" add 3
		eval "$command"
		"$CALLS" add-one 7
		assert_eq "$(<top) $(value_of hist count)" '7 100 1'
	done
	assert_eq "$(wc -l <log)" 20

	assert_refused EINVAL eval 'echo comm >>top'
	assert_refused EINVAL put top comm
	assert_contains "$REFUSAL" 'write to by' ': > top'
	assert_refused EINVAL truncate -s 1 top
	assert_refused EACCES put summary ''
	rm top hist summary
	assert_eq "$(<top)" '7 100'
}

# holds TOP HIST LOG: after one more hit, each of these has so many.
holds() {
	"$CALLS" add-one 1
	assert_eq "$(awk '!/^#/ { n += $1 } END { print n }' summary) $(value_of hist count) $(wc -l <log)" "$*"
}

test_a_setting_starts_again_only_what_it_gives_another_meaning() {
	enter add
	echo a >value
	echo b >by
	holds 1 1 1
	echo comm >by
	holds 1 2 2
	echo comm >by
	holds 1 3 3
	echo 'a == 1' >filter
	holds 2 1 1
	echo 'b a' >args
	holds 3 1 1
	assert_eq "$(<top)" '3 calls'
	echo 0 >enable
	holds 3 1 1
	echo 1 >enable
	holds 4 2 2
	echo b >value
	holds 1 1 3
	assert_eq "$(<top)" '100 calls'
}

check_enable_summary() {
	local programs
	echo b >by
	programs=$(grep 'program [0-9]' info)
	"$CALLS" add 2
	echo Summary >enable
	assert_eq "$(<enable) $(value_of stats state)" 'summary on'
	"$CALLS" add 30
	assert_eq "$(<top)" '32 100'
	echo 1 >enable
	"$CALLS" add-one 5
	assert_eq "$(grep 'program [0-9]' info)" "$programs"
	assert_eq "$(fields log | cut -d' ' -f1 | xargs) $(value_of stats events)" 'a=0 a=1 a=5 3'

	echo 0 >enable
	"$CALLS" add 400
	echo summary >enable
	echo 'b a' >args
	"$CALLS" add 7
	assert_eq "$(<enable) $(<top)" 'summary 40 100'
	assert_silent cat log
}

test_enable_summary_counts_and_records_nothing() {
	enter add
	check_enable_summary
	assert_eq "$(value_of stats records)" 3
}

test_enable_summary_records_nothing_where_the_daemon_counts() {
	enter add
	leave_counting_to_the_daemon
	check_enable_summary
}

test_lost_events_are_missing_from_a_summary_only_if_the_daemon_counts() {
	local counted lost
	enter add -o buffer=16K
	echo b >by
	stop_daemon
	"$CALLS" add 2000
	kill -CONT "$DAEMON"
	assert_eq "$(<top)" '2000 100'
	assert test "$(value_of stats lost)" -gt 0

	leave_counting_to_the_daemon
	: >top
	stop_daemon
	"$CALLS" add 2000
	kill -CONT "$DAEMON"
	assert_match "$(<top)" $'^([0-9]+) 100\n# lost ([0-9]+) events$'
	counted=${BASH_REMATCH[1]} lost=${BASH_REMATCH[2]}
	assert_eq $((counted + lost)) 2000
	assert_eq "$(tail -n 1 summary.json)" "{\"lost\":$lost}"
}

test_hist_and_the_flame_graph_are_there_only_when_they_apply() {
	local name
	enter leaf
	assert_refused ENOENT cat hist
	assert_contains "$REFUSAL" 'numeric field to value'
	assert_refused ENOENT cat flame.svg
	assert_contains "$REFUSAL" 'stack to by'
	"$CALLS" trunk 1
	assert_lines "$(<summary)" "$HEADING" '1 ? ? ? ? ? ?'

	echo round >value
	echo user >stack
	echo stack >by
	"$CALLS" trunk 6
	assert_lines "$(sed 's/.*;trunk;//' top)" 'left;leaf 12' 'right;leaf 3'
	assert_contains "$(<flame.svg)" '<svg' leaf/entry '>left<' '>right<' 'round: 12 (80.00%)' '</svg>'
	assert_contains " $(echo *) " ' flame.svg ' ' hist '
	for name in top hist summary summary.json flame.svg; do
		assert_eq "$name $(stat -c %s "$name")" "$name $(wc -c < <(cat "$name"))"
		"$CALLS" trunk 20
		assert_eq "$name $(stat -c %s "$name")" "$name $(wc -c < <(cat "$name"))"
	done

	: >value
	: >by
	refute test -e hist
	refute test -e flame.svg
	assert_lacks "$(assert ls)" hist flame.svg
}

test_a_folder_with_every_file_can_be_searched_copied_and_removed() {
	enter add
	echo a >value
	echo user >stack
	echo stack >by
	"$CALLS" add 3
	cd "$TMP" || return
	assert_contains "$(grep -rl 'count' "$ADD/entry")" /hist /summary.json
	cp -r "$ADD/entry" copy
	assert_eq "$(readlink copy/rate)" .rate
	assert cmp "$ADD/entry/flame.svg" copy/flame.svg
	assert_eq "$(value_of "$ADD/entry/hist" sum)" 3
	rm -r "$ADD/entry"
	refute test -e "$ADD/entry"
}
