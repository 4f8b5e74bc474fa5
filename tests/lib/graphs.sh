# For test files of the point graph.

source "$CHECKOUT/tests/lib/test.sh"

export GRAPHS=$FIXTURES/graphs/c

build_graphs() {
	fixture graphs/c "$CC" -O2 -g -fno-omit-frame-pointer -pthread graphs.c
}

# mount_graphs [OPTION...]: mounts, and goes to the folder of tests/fixtures/graphs.c.
mount_graphs() {
	mount_probefs "$@"
	cd "$MNT/bin$GRAPHS" || exit
}

# trees PROBE: its trees without their headings, and without the durations that are known.
trees() {
	sed -E '/^# [0-9]+\.[0-9]{9} [0-9]+ [^ ]+ [0-9]+$/d; s/ duration=[0-9]+//' "$1/tree"
}

# sorted_trees PROBE: the same, each on one line with a | before each later call.
sorted_trees() {
	trees "$1" | sed -z 's/\n /| /g' | sort
}

# served N: the tree of serve(N), for an N that is not negative.
served() {
	printf '%s\n' "serve n=$1 ret=$((3 * $1 + 3))" "  middle n=$1 ret=$((3 * $1 + 103))" \
		"    inner n=$1 ret=$((3 * $1 + 3))" "      leaf n=$1 ret=$(($1 + 1))" '  nothing' \
		"  leaf n=$1 ret=$(($1 + 1))"
}
