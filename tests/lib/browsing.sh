# For the tests of callees/, callers/ and types/.

source "$CHECKOUT/tests/lib/sites.sh"

build_go() {
	GOCACHE=$FIXTURES/values/go-cache go build -o "$OUT" "$@"
}

# holds FOLDER NAME...: it lists exactly these.
holds() {
	local names
	names=$(LC_ALL=C assert ls "$1")
	assert_eq "$1: ${names//$'\n'/ }" "$1: ${*:2}"
}

# holds_among_others FOLDER NAME...
holds_among_others() {
	local name names
	names=$(assert ls "$1")
	for name in "${@:2}"; do
		assert_contains "$1: ${names//$'\n'/ } " " $name "
	done
}

# on_a_terminal COMMAND: what it prints there, and what the daemon does, but for any progress.
on_a_terminal() {
	script -qec "$1" /dev/null </dev/null | sed 's/\r$//; s/.*\r\x1b\[K//'
}
