# For test files that probe the programs of tests/fixtures/values.

source "$CHECKOUT/tests/lib/test.sh"

export INFO RECORDED

# record PROGRAM FUNC/POINT ARGS: runs the program under that one probe. Leaves the probe's `info` in
# $INFO and its fields in $RECORDED, without durations and with ADDRESS for what the loader chose.
record() {
	local program=$FIXTURES/values/$1
	local probe=$MNT/bin$program/$2
	echo "$1 $2 $3"
	mkdir "$probe" || fail "$(<"$MNT/errors")"
	[[ -z $3 ]] || put "$probe/args" "$3" || fail "$(<"$MNT/errors")"
	"$program"
	INFO=$(<"$probe/info")
	RECORDED=$(fields "$probe/log" | sed -E 's/ ?duration=[0-9]+//; s/=0x[0-9a-f]{9,12}\b/=ADDRESS/g')
	rmdir "$probe"
}

# assert_recorded PROGRAM FUNC/POINT ARGS LINE...
assert_recorded() {
	record "${@:1:3}"
	assert_eq "$RECORDED" "$(printf '%s\n' "${@:4}")"
}

# assert_first PROGRAM FUNC/POINT ARGS LINE: the same for the first event alone.
assert_first() {
	record "${@:1:3}"
	assert_eq "${RECORDED%%$'\n'*}" "$4"
}

# assert_dwarf_has PROGRAM TEXT...
assert_dwarf_has() {
	assert_contains "$(readelf --debug-dump=info,loc "$FIXTURES/values/$1" 2>&1)" "${@:2}"
}
