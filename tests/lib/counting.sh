# For test files that count the calls of tests/fixtures/sums.c.

source "$CHECKOUT/tests/lib/safety.sh"

export SUMS=$FIXTURES/sums

build_sums() {
	fixture sums "$CC" -O2 -g -fno-omit-frame-pointer sums.c
}

# mount_sums: and goes into the folder of its take().
mount_sums() {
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
