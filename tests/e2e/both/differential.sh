# Seeded random formulas, filters and summaries, through the kernel's verifier, against their definitions.
# in every guest
source "$CHECKOUT/tests/lib/test.sh"

# compare WHAT TRIALS GUEST_TRIALS: and neither of the two results may be rare.
compare() {
	local seed trials=$2 tally yes no
	[[ -z ${GUEST:-} || -n ${FULL:-} ]] || trials=$3
	for seed in ${SEEDS:-1}; do
		tally=$(assert "${PROBEFS%/*}/differential" "$1" $((seed * 100000)) "$trials")
		read -r yes no <<<"$tally"
		((yes * 5 > no && no * 5 > yes)) || fail "$1: $yes to $no"
	done
}

test_random_formulas_give_what_their_steps_define() {
	compare formulas 400 25
}

test_random_filters_reject_what_the_daemon_would() {
	compare filters 2000 60
}

test_random_keys_and_values_are_counted_as_the_daemon_would() {
	compare counts 60 6
}
