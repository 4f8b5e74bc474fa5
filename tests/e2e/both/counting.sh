# The kernel counts for the summaries, so they are exact whatever the daemon is doing.
source "$CHECKOUT/tests/lib/counting.sh"

fixtures() {
	build_sums
}

# flooded KEY ROUNDS: that row after `sums flood 4 ROUNDS`.
flooded() {
	local first=$(($1 - 1000)) last=$(($2 - 4 + $1 - 1000))
	echo "$2 $(($2 * (first + last) / 2)) $first $last $1"
}

test_a_flood_on_two_cpus_is_counted_exactly_while_the_daemon_is_stopped() {
	local rounds
	rounds=$(sized 20000 1200)
	mount_sums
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
