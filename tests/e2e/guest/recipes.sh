# Runs the examples of docs/recipes.md, and compares what they print with what the page shows.
# needs: tools
source "$CHECKOUT/tests/lib/test.sh"

# Replaces what differs from run to run: times, CPUs, ids, hist's figures and top's padding.
steady() {
	sed -E 's/^[0-9]+\.[0-9]{9} [0-9]+ ([^ ]+) [0-9]+ /TIME CPU \1 TID /
		s/ (duration|probe)=[0-9]+/ \1=N/g
		s/^(count|min|p50|p90|p99|max) +[1-9][0-9]*$/\1 N/
		s/^ *([0-9]+) +/\1 /'
}

# check_recipe COMMANDS SHOWN
check_recipe() {
	local printed pattern
	printed=$(cd "$MNT" && bash -ec "$1" 2>&1) || fail "$1$printed"
	printed=$(steady <<<"$printed")
	pattern=$(steady <<<"$2")
	# shellcheck disable=SC2053 # each … is a wildcard
	[[ $printed == ${pattern//…/*} ]] || assert_eq "$printed" "$pattern"
	rm -f "$MNT"/probes/*
}

test_every_recipe() {
	local line commands shown inside='' checked=0 page=$CHECKOUT/docs/recipes.md
	hide_debug_files
	mount_probefs
	while IFS= read -r -u 9 line; do
		case $inside$line in
		'```console') inside=: commands='' shown='' ;;
		':```')
			check_recipe "$commands" "$shown"
			inside='' checked=$((checked + 1))
			;;
		':# '*) commands+=${line#'# '}$'\n' ;;
		:*) shown+=$line$'\n' ;;
		esac
	done 9<"$page"
	assert_eq "$checked" "$(grep -c '^## ' "$page")"
}
