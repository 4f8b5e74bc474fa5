# Strings that strain a record are whole, marked as cut, or announced as lost.
source "$CHECKOUT/tests/lib/safety.sh"
source "$CHECKOUT/tests/lib/strings.sh"

fixtures() {
	build_calls
}

test_a_cut_string_is_marked_and_a_faulted_one_takes_no_others_bytes() {
	local probe name
	mount_calls
	mkdir "$BIN"/compare/entry{,@perf}
	echo "pid $$" >"$BIN/compare/entry@perf/scope"
	for name in entry entry@perf; do
		echo "wild=+0(+0($ARG3)):string first second" >"$BIN/compare/$name/args"
	done
	"$CALLS" compare 3,4 compare 5000,3 compare 3,5000
	for probe in "$BIN"/compare/entry{,@perf}; do
		assert_lines "$(runs "$probe/log")" 'wild=? first="3a" second="4b"' \
			'wild=? first=? second=?' 'wild=? first="3a" second=?'
	done
}

test_a_record_too_large_for_a_page_is_kept_or_announced() {
	check_large_records ''
}
