# For test files that probe tests/fixtures/family.c, which `start_calls` and `tell` drive too.

source "$CHECKOUT/tests/lib/calls.sh"

export FAMILY=$FIXTURES/family

build_family() {
	fixture family "$CC" -O0 -g family.c
}

# noted PROBE: the last field of each event, as decimal numbers on one line.
noted() {
	local line values=()
	while read -r line; do
		values+=($((${line##*=})))
	done < <(fields "$1/log")
	echo "${values[*]}"
}
