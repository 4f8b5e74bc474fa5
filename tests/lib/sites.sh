# For test files that probe the programs in tests/fixtures/sites.

source "$CHECKOUT/tests/lib/test.sh"

export BUILT=$FIXTURES/sites

# build_copies NAME COMPILER OPTION...
build_copies() {
	fixture "sites/$1" "${@:2}" sites/copies.c sites/elsewhere.c
}

# has_symbol PROGRAM REGEX: proves that the compiler made what the test is about.
has_symbol() {
	assert_match "$(nm "$BUILT/$1" | cut -d' ' -f3 | tr '\n' ' ')" "(^| )$2 "
}

# observe PROGRAM FUNC/POINT...: installs the probes, runs the program once and enters its folder.
observe() {
	local program=$1
	[[ $program == /* ]] || program=$BUILT/$program
	cd "$MNT/bin$program" || return
	mkdir -- "${@:2}" || fail "$(<"$MNT/errors")"
	"$program" >"$TMP/output" 2>&1
}

# saw PROBE FIELD VALUE...: the probe's events are exactly these.
saw() {
	assert_eq "$PWD/$1: $(sed -E "s/.* $2=([^ ]+).*/\1/" "$1/log" | paste -sd' ')" "$PWD/$1: ${*:3}"
}

# counted PROBE COUNT
counted() {
	assert_eq "$PWD/$1: $(wc -l <"$1/log")" "$PWD/$1: $2"
}

# unwrapped FILE: an `info` with each row on one line and single spaces.
unwrapped() {
	sed -zE 's/\n +/ /g; s/ +/ /g' "$1"
}

# with_hidden_addresses COMMAND...
with_hidden_addresses() {
	local before status=0
	before=$(</proc/sys/kernel/kptr_restrict)
	echo 2 >/proc/sys/kernel/kptr_restrict
	"$@" || status=$?
	echo "$before" >/proc/sys/kernel/kptr_restrict
	return "$status"
}
