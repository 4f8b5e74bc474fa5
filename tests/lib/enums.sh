# For test files that probe tests/fixtures/values/enums.rs.

source "$CHECKOUT/tests/lib/test.sh"

build_enums() {
	! has rust || fixture "values/enums-O$1" rustc -C "opt-level=$1" -g values/enums.rs
}

# probe FOLDER [FILE TEXT]...: makes it, with these settings.
probe() {
	local folder=$1
	mkdir "$folder" || fail "$(<"$MNT/errors")"
	for ((; $# > 1; )); do
		put "$folder/$2" "$3" || fail "$(<"$MNT/errors")"
		shift 2
	done
}

# assert_fields PROBE LINE...: without durations, and with ADDRESS for a pointer.
assert_fields() {
	echo "$1"
	assert_lines "$(fields "$1/log" | sed -E 's/ duration=[0-9]+//; s/0x[0-9a-f]{9,}/ADDRESS/g')" "${@:2}"
}
