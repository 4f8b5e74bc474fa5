# Runs the examples of a page, and compares what they print with what it shows.

source "$CHECKOUT/tests/lib/test.sh"

# Replaces what differs from run to run: times, CPUs, ids, hist's figures and top's padding.
steady() {
	sed -E 's/^[0-9]+\.[0-9]{9} [0-9]+ ([^ ]+) [0-9]+ /TIME CPU \1 TID /
		s/ (duration|probe)=[0-9]+/ \1=N/g
		s/^(count|min|p50|p90|p99|max) +[1-9][0-9]*$/\1 N/
		s/^ *([0-9]+) +/\1 /'
}

# assert_shown PRINTED SHOWN
assert_shown() {
	local printed pattern
	printed=$(steady <<<"$1")
	pattern=$(steady <<<"$2")
	# Each … is a wildcard, and nothing else is.
	pattern=$(sed 's/[][\\*?()]/\\&/g; s/…/*/g' <<<"$pattern")
	# shellcheck disable=SC2053
	[[ $printed == $pattern ]] || assert_eq "$printed" "$(steady <<<"$2")"
}

# check_example COMMANDS SHOWN: runs them in the current folder, then removes their probes.
check_example() {
	local printed
	printed=$(bash -ec "$1" 2>&1) || fail "$1$printed"
	assert_shown "$printed" "$2"
	rm -f "$MNT"/probes/*
}

# check_step COMMANDS SHOWN: runs them in this shell, so that the next step finds their folder and
# their probes. One of them may fail, if its message is shown.
check_step() {
	eval "$1" &>"$TMP/printed" || true
	assert_shown "$(<"$TMP/printed")" "$2"
}

# check_examples PAGE COUNT [CHECK]: its `console` blocks, of which there must be at least COUNT.
# Each goes to CHECK, which is check_example unless given.
check_examples() {
	local line commands shown inside='' checked=0
	while IFS= read -r -u 9 line; do
		case $inside$line in
		'```console') inside=: commands='' shown='' ;;
		':```')
			"${3:-check_example}" "$commands" "$shown"
			inside='' checked=$((checked + 1))
			;;
		':# '*) commands+=${line#'# '}$'\n' ;;
		:*) shown+=$line$'\n' ;;
		esac
	done 9<"$CHECKOUT/$1"
	assert test "$checked" -ge "$2"
}

# follow_recipe PAGE HEADING: runs the one block under that heading in this shell,
# from the top of the mount. Its probes stay, and so does the folder in which it ends.
follow_recipe() {
	local block
	block=$(awk -v heading="## $2" '/^## / { here = $0 == heading } /^```$/ { inside = 0 }
		here && inside; /^```console$/ { inside = 1 }' "$CHECKOUT/$1")
	[[ $block ]] || fail "$1 has no recipe \"$2\""
	cd "$MNT" || exit
	eval "$(sed -n 's/^# //p' <<<"$block")" >"$TMP/printed"
	assert_shown "$(<"$TMP/printed")" "$(sed '/^# /d' <<<"$block")"
}

# block_of PAGE LANGUAGE: the text of its blocks in that language.
block_of() {
	sed -n "/^\`\`\`$2\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$CHECKOUT/$1"
}

# check_table HEADING WORKLOAD [ROW SHOWN]...: the probefs column of one table in the page on perf
# and bpftrace. WORKLOAD runs before a row's last command, which must print SHOWN.
check_table() {
	local row cell page=$CHECKOUT/docs/from-perf-and-bpftrace.md
	local -A shown
	local heading=$1 workload=$2
	for ((row = 3; row < $#; row += 2)); do
		shown[${!row}]=${*:row+1:1}
	done
	while IFS='|' read -r -u 9 _ row _ _ cell _; do
		row=${row# } row=${row% } cell="<br>${cell//\`/}"
		cell="${cell%<br>*}<br>$workload<br>${cell##*<br>}"
		check_example "${cell//<br>/$'\n'}" "${shown[$row]}"
		unset "shown[$row]"
	done 9< <(sed -n "/^## $heading/,/^## /p" "$page" | grep '^| ' | tail -n +2)
	assert_eq "${!shown[*]}" ''
}

# build_shop: the demo's program, which the manual probes.
build_shop() {
	fixture manual/shop "$CC" -O2 -g ../../contrib/demo/shop.c
}

# mount_shop [OPTION...]: sets the variables that the manual uses.
mount_shop() {
	mount_probefs "$@"
	export probe=$MNT shop=$FIXTURES/manual/shop shopfs=$MNT/bin$FIXTURES/manual/shop
}
