# For the tests of what differs between architectures.

source "$CHECKOUT/tests/lib/test.sh"

export BUILT=$FIXTURES/machine

# build_machine NAME OPTION...
build_machine() {
	fixture "machine/$1" "$CC" "${@:2}" machine.c -idirafter "/usr/include/$("$CC" -print-multiarch)"
}

# make_probes PROBE...
make_probes() {
	mkdir -- "$@" || fail "$(<"$MNT/errors")"
}

# column PROBE FIELD: its values on one line. Every process but the fixtures is left out.
column() {
	local line values=()
	while read -r line; do
		[[ $line =~ ^[^\ ]+\ [0-9]+\ machine ]] || continue
		[[ $line =~ \ $2=([^ ]+) ]] || fail "$PWD/$1 has no $2 in: $line"
		values+=("${BASH_REMATCH[1]}")
	done <"$1/log"
	echo "${values[*]}"
}

# assert_column PROBE FIELD VALUE...
assert_column() {
	assert_eq "${PWD##*/}/$1 $2: $(column "$1" "$2")" "${PWD##*/}/$1 $2: ${*:3}"
}

# hex NUMBER...: as a value without a type is shown.
hex() {
	local text
	printf -v text '0x%x ' "$@"
	echo "${text% }"
}
