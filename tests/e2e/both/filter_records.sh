# A hit that a filter rejects sends no record.
source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	fixture filtered "$CC" -O2 -g -fcf-protection=none -fno-align-loops filtered.c
}

setup() {
	mount_probefs
	cd "$MNT/bin$FIXTURES/filtered" || return
}

# filtered PROBE FILTER
filtered() {
	mkdir "$1"
	put "$1/filter" "$2" || fail "$(<"$MNT/errors")"
}

# sent PROBE SHARE RECORDS IDS: the kernel has that share of the filter, and sent so many records
# for the events with these ids.
sent() {
	assert_eq "$1: $(sed -E 's/.* id=([^ ]*).*/\1/' "$1/log" | xargs)" "$1: $4"
	assert_eq "$1: $(value_of "$1/stats" records)" "$1: $3"
	assert_eq "$1: $(sed -n 's/^ *kernel filter: //p' "$1/info" | sort -u)" "$1: $2"
}

test_parameters_durations_loops_and_tail_calls() {
	filtered work/call '(level > 253.5 && ret < id) || (id == 2 && duration >= 30ms)'
	filtered work/call@none 'duration > 1000s || (id == 2 && duration < 30ms)'
	filtered drain/entry 'id & 1 && point == entry && time > 0'
	filtered relay/call 'id < 2 || ret == 108'
	"$FIXTURES/filtered"
	sent work/call all 3 '2 4 5'
	sent work/call@none all 0 ''
	sent drain/entry all 3 '1 3 5'
	sent relay/call all 3 '0 1 4'
	assert_contains "$(<drain/entry/info)" 'a loop goes back to the entry'
	assert_contains "$(<relay/call/info)" 'only in a frame that a tail call leads to'
}

# Text 3 is cut, and text 4 cannot be read.
test_strings_and_what_is_left_to_the_daemon() {
	filtered query/call 'text ~ "*needle*" && comm == filtered'
	filtered query/entry@equal 'text == other'
	filtered query/entry@not '!(text !~ "*[a-z]")'
	filtered query/entry@part 'id > 3 && !(stack ~ "*" || id == 5)'
	filtered query/entry@none 'id == 1 || stack ~ "*"'
	"$FIXTURES/filtered"
	sent query/call all 3 '0 2 3'
	sent query/entry@equal all 3 '0 2 5'
	sent query/entry@not all 5 '0 1 2 3 4'
	sent query/entry@part part 1 4
	sent query/entry@none none 6 1
}

test_the_largest_filters_pass_the_verifier() {
	local numbers='id == 1' globs='text ~ "*needle*"' term
	for ((term = 1; term < 256; term++)); do
		numbers+=" || id == $((term + 5))"
		globs+=" || text ~ \"*x$term*\""
	done
	filtered query/call@numbers "$numbers"
	filtered query/call@globs "$globs"
	filtered query/call@searches "id < 3 && (${globs%% || text ~ \"\*x12\**})"
	"$FIXTURES/filtered"
	sent query/call@numbers all 1 1
	sent query/call@globs none 6 '0 2 3'
	sent query/call@searches part 2 '0 2'
}
