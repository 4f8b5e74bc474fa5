# For the tests of `calls compare`, whose strings are runs of one letter.

# runs FILE: its fields, with "aaa" written as "3a".
runs() {
	fields "$1" | awk -F '"' -v OFS='"' '{ for (i = 2; i <= NF; i += 2) $i = length($i) substr($i, 1, 1) } 1'
}

# kept_or_lost FIELDS: what becomes of an event of more than 4 KB. Only ppc64le has larger pages.
kept_or_lost() {
	if [[ $HOSTTYPE == powerpc64le ]]; then
		echo "$1"
	else
		echo '# lost 1'
	fi
}

# check_large_records FILTER CALL...: makes the CALLs, which FILTER must reject, among others. A few
# bytes more would pass the page that a uprobe has for its fields, and the kernel would warn.
check_large_records() {
	local probe large
	large=$(kept_or_lost 'first="2000a" second="2045b"')
	mount_calls
	probe=$BIN/compare/entry
	mkdir "$probe"
	echo first second >"$probe/args"
	echo "$1" >"$probe/filter"
	follow "$probe" out
	"$CALLS" "${@:2}" compare 2,2 compare 2000,2045
	echo 0 >"$probe/enable"
	assert_eq "$(cat "$TRACEFS/instances/probefs_${OWNER}_"*"/events/probefs_$OWNER"/*/enable | sort -u)" 0
	"$CALLS" compare 2000,2045
	echo 1 >"$probe/enable"
	"$CALLS" "${@:2}" compare 3,3 compare 2000,2045
	rmdir "$probe"
	wait $!
	assert_lines "$(runs out)" 'first="2a" second="2b"' "$large" 'first="3a" second="3b"' "$large"
}
