# A uprobe's program can wait for a page, and keeps the memory for its record meanwhile.
source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	fixture faulting "$CC" -O2 -g -pthread faulting.c
}

# The second round finds as many spares as the first, so each was given back.
test_threads_that_wait_for_pages_keep_their_records_apart_and_too_many_are_missed() {
	local probe=$MNT/bin$FIXTURES/faulting/greet/entry asleep number
	mount_probefs
	mkdir "$probe"
	if ! has_value "$MNT/status" page_faults yes; then
		assert_eq "$("$FIXTURES/faulting")" 0
		assert_lines "$(fields "$probe/log")" 'number='{0,1,2}' name=?'
		return
	fi
	# Older kernels run a uprobe's program under a mutex of its CPU, so a second thread would wait there.
	if ! printf '%s\n' 6.10 "$(uname -r)" | sort --version-sort --check=quiet; then
		assert_eq "$("$FIXTURES/faulting" 1)" 1
		assert_eq "$(fields "$probe/log")" 'number=0 name="page 0"'
		return
	fi
	asleep=$("$FIXTURES/faulting")
	assert test "$asleep" -gt 256
	assert_eq "$("$FIXTURES/faulting")" "$asleep"
	assert_eq "$(value_of "$probe/stats" missed) $(value_of "$probe/stats" lost)" '6 0'
	for ((number = 0; number < 2 * asleep; number++)); do
		echo "number=$((number / 2)) name=\"page $((number / 2))\""
	done >expected
	assert_eq "$(grep -v '^# missed' "$probe/log" | fields | sort -t= -k2n)" "$(<expected)"
}
