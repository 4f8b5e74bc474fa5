# For test files that probe tests/fixtures/pairs.c, which `start_calls` and `tell` drive too.

source "$CHECKOUT/tests/lib/calls.sh"

export PAIRS=$FIXTURES/pairs

build_pairs() {
	local flags=(-O0 -g -pthread)
	! has x86 || flags+=(-fcf-protection=none)
	fixture pairs "$CC" "${flags[@]}" pairs.c
}

# span END START [ARGS [MATCH]]: makes the probe END, whose start is the point START.
span() {
	{
		mkdir "$1" && put "$1/since" "$(realpath -ms "$2")" &&
			{ (($# < 3)) || put "$1/args" "$3"; } && { (($# < 4)) || put "$1/match" "$4"; }
	} || fail "$(<"$MNT/errors")"
}

# tallied PROBE EVENTS UNPAIRED
tallied() {
	assert_eq "$(value_of "$1/stats" events) $(value_of "$1/stats" unpaired)" "$2 $3"
}

# paired PROBE UNPAIRED FIELDS...: those are its events, but for their durations.
paired() {
	assert_eq "$(timeless "$1/log")" "$(printf '%s\n' "${@:3}")"
	assert_eq "$(value_of "$1/stats" unpaired)" "$2"
}
