# Counting in the kernel with full tables, during reads, under stacks that change, and for spans.
source "$CHECKOUT/tests/lib/counting.sh"

fixtures() {
	local name
	build_sums
	for name in first other; do
		fixture "sums-$name.so" "$CC" -O2 -fno-omit-frame-pointer -shared -fPIC "-DPLUGIN=$name" sums.c
	done
}

setup() {
	mount_sums
}

count_keys() {
	count entry key value
	cd entry || return
}

overfill() {
	"$SUMS" keys 1 25000
	"$SUMS" keys 1 25000
	"$SUMS" keys 25001 75000
}

test_more_keys_than_fit_are_accounted_for() {
	local rows closing
	count_keys
	while_stopped overfill
	cp summary "$TMP/summary"

	# Each row is whole, and the first keys have all found room.
	rows=$(awk '/^#/ { next }
		{ times = $8 <= 25000 ? 2 : 1; early += $8 <= 25000; count += $1 }
		$1 != times || $2 != times * $8 || $3 != $8 || $7 != $8 { print "wrong:", $0 }
		END { print early, count }' "$TMP/summary")
	closing=$(awk '/^# (lost|dropped) / { sum += $3 } END { print sum }' "$TMP/summary")
	assert_contains "$(<"$TMP/summary")" '# lost '
	assert_eq "$rows" "25000 $((125000 - closing))"

	: >top
	"$SUMS" keys 7 1
	assert_eq "$(<top)" '7 7'
}

# The ring of keys has room for two such batches, and not for three.
test_the_daemon_empties_the_tables_though_nobody_reads() {
	local first
	count_keys
	echo summary >enable
	for first in 1 20001 40001; do
		while_stopped "$SUMS" keys "$first" 20000
		wait_until has_nothing_due
	done
	cp top "$TMP/top"
	assert_eq "$(awk '$1 == $2' "$TMP/top" | wc -l) $(wc -l <"$TMP/top")" '60000 60000'
}

test_info_and_program_say_where_events_are_counted() {
	count_keys
	assert_match "$(grep ^summary info)" '^summary is counted in the kernel, in [0-9]+ KiB$'
	assert_contains "$(<program)" '; hash the key' "; find the key's slot" 'map[slots]' 'r9 = be64 r9' \
		'r0 = cmpxchg *(u64 *)(r9 +16), r0, r3'
	echo 'stack ~ "*main*"' >filter
	assert_eq "$(grep ^summary info)" \
		'summary is counted in the daemon, so a flood can lose events: the kernel cannot apply all of the filter'
	assert_lacks "$(assert cat program)" 'map[slots]'
}

test_reading_during_a_flood_loses_nothing_and_counts_nothing_twice() {
	local calls read
	count entry key value
	count entry@whole '' value
	"$SUMS" same 4 "$TMP/stop" >"$TMP/calls" &
	wait_until grep -q . entry/top
	for ((read = 30; read; read--)); do
		: "$(<entry/top)" "$(<entry@whole/top)"
	done
	touch "$TMP/stop"
	wait $!
	calls=$(<"$TMP/calls")
	assert_eq "$(exact_columns entry)" "$calls $((1000 * calls)) 1000 1000 0"
	assert_eq "$(exact_columns entry@whole)" "$calls $((1000 * calls)) 1000 1000"
	assert_contains "$(<entry/summary.json)" '"buckets":[{"min":512,"max":1023,"count":'"$calls}]"
}

finish() {
	kill -CONT "$1"
	wait_until has_exited "$1"
}

test_a_replaced_library_gets_none_of_the_others_counts() {
	local rounds lost
	count entry stack ''
	echo user >entry/stack
	"$SUMS" plugins 5 "$SUMS"-{first,other}.so >"$TMP/addresses"
	assert_eq "$(uniq "$TMP/addresses" | wc -l)" 1
	assert_lines "$(sed 's/.*;run_plugin;//' entry/top)" 'first;take 5' 'other;take 5'

	# These are too many to be named singly, and the daemon cannot free a slot in between.
	# The process first gives the kernel the rules with which to unwind it.
	rounds=1500
	taskset -c 0 "$SUMS" plugins "$rounds" "$SUMS-first.so" - "$SUMS"-{first,other}.so >/dev/null &
	wait_until grep -q '^State:.T' "/proc/$!/status"
	assert_contains "$(<entry/top)" "first;take $((rounds + 5))"
	: >entry/top
	while_stopped finish $!
	lost=$((2 * rounds - 1024))
	assert_lines "$(sed 's/.*;run_plugin;//' entry/top)" 'first;take 1024' "# lost $lost events"
}

test_spans_are_counted_by_what_their_starts_recorded() {
	cd ../use || return
	mkdir entry
	echo "bin$SUMS/take/entry" >entry/since
	echo 'start.key start.value' >entry/args
	echo start.key start.stack >entry/by
	echo start.value >entry/value
	echo summary >entry/enable
	assert_contains "$(<entry/info)" 'summary is counted in the kernel'
	while_stopped "$SUMS" flood 1 4000
	assert_lines "$(sed 's/;.*;flood;/;/' entry/top)" \
		'3;take 1001000' '2;take 1000000' '1;take 999000' '0;take 998000'
}
