# The kernel counts for the summaries, so they are exact whatever the daemon is doing.
source "$CHECKOUT/tests/lib/safety.sh"

SUMS=$FIXTURES/sums

fixtures() {
	local name
	fixture sums "$CC" -O2 -g -fno-omit-frame-pointer -fcf-protection=none sums.c
	for name in first other; do
		fixture "sums-$name.so" "$CC" -O2 -fno-omit-frame-pointer -shared -fPIC "-DPLUGIN=$name" sums.c
	done
}

setup() {
	mount_probefs -o buffer=64K
	cd "$MNT/bin$SUMS/take" || return
}

# count PROBE BY VALUE
count() {
	mkdir "$1"
	[[ -z $2 ]] || echo "$2" >"$1/by"
	[[ -z $3 ]] || echo "$3" >"$1/value"
	assert_contains "$(<"$1/info")" 'summary is counted in the kernel'
}

# exact_columns PROBE: the count, sum, minimum, maximum and key of each row, and the closing lines.
exact_columns() {
	tail -n +2 "$1/summary" | sed -E '/^#/! s/^(\S+ \S+ \S+) \S+ \S+ \S+/\1/'
}

# flooded KEY ROUNDS: that row after `sums flood 4 ROUNDS`.
flooded() {
	local first=$(($1 - 1000)) last=$(($2 - 4 + $1 - 1000))
	echo "$2 $(($2 * (first + last) / 2)) $first $last $1"
}

test_a_flood_on_two_cpus_is_counted_exactly_while_the_daemon_is_stopped() {
	local rounds
	rounds=$(sized 40000 1200)
	count entry key value
	count entry@whole '' value
	count entry@plain '' ''
	echo summary >entry@whole/enable
	echo summary >entry@plain/enable
	while_stopped "$SUMS" flood 4 "$rounds"
	assert_lines "$(exact_columns entry)" \
		"$(flooded 3 "$rounds")" "$(flooded 2 "$rounds")" "$(flooded 1 "$rounds")" "$(flooded 0 "$rounds")"
	assert_eq "$(exact_columns entry@whole)" \
		"$((4 * rounds)) $((2 * rounds * (rounds - 2001))) -1000 $((rounds - 1001))"
	assert_eq "$(exact_columns entry@plain)" "$((4 * rounds)) ? ? ?"
	assert_eq "$(value_of entry@whole/stats records)" 0
}

test_reading_during_a_flood_loses_nothing_and_counts_nothing_twice() {
	local calls read
	count entry key value
	count entry@whole '' value
	"$SUMS" same 4 "$TMP/stop" >"$TMP/calls" &
	wait_until grep -q . entry/top
	for ((read = $(sized 40 8); read; read--)); do
		: "$(<entry/top)" "$(<entry@whole/top)"
	done
	touch "$TMP/stop"
	wait $!
	calls=$(<"$TMP/calls")
	assert_eq "$(exact_columns entry)" "$calls $((1000 * calls)) 1000 1000 0"
	assert_eq "$(exact_columns entry@whole)" "$calls $((1000 * calls)) 1000 1000"
	assert_contains "$(<entry/summary.json)" '"buckets":[{"min":512,"max":1023,"count":'"$calls}]"
}

test_a_replaced_library_gets_none_of_the_others_counts() {
	local rounds lost
	count entry stack ''
	echo user >entry/stack
	"$SUMS" plugins 5 "$SUMS"-{first,other}.so >"$TMP/addresses"
	assert_eq "$(uniq "$TMP/addresses" | wc -l)" 1
	assert_lines "$(sed 's/.*;run_plugin;//' entry/top)" 'first;take 5' 'other;take 5'

	# These are too many to be named singly, and the daemon cannot free a slot in between.
	rounds=1500
	: >entry/top
	while_stopped taskset -c 0 "$SUMS" plugins "$rounds" "$SUMS"-{first,other}.so >/dev/null
	lost=$((2 * rounds - 1024))
	assert_lines "$(sed 's/.*;run_plugin;//' entry/top)" 'first;take 1024' "# lost $lost events"
}
