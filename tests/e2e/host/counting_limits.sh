# What the kernel's tables for counting hold, and what becomes of the rest.
source "$CHECKOUT/tests/lib/safety.sh"

SUMS=$FIXTURES/sums

fixtures() {
	fixture sums "$CC" -O2 -g -fno-omit-frame-pointer -fcf-protection=none sums.c
}

setup() {
	mount_probefs -o buffer=64K
	mkdir "$MNT/bin$SUMS/take/entry"
	cd "$MNT/bin$SUMS/take/entry" || return
	echo key >by
	echo value >value
}

overfill() {
	"$SUMS" keys 1 25000
	"$SUMS" keys 1 25000
	"$SUMS" keys 25001 75000
}

test_more_keys_than_fit_are_accounted_for() {
	local rows closing
	while_stopped overfill
	cp summary "$TMP/summary"

	# Each row is whole, and the first keys have all found room.
	rows=$(awk '/^#/ { next }
		{ times = $8 <= 25000 ? 2 : 1; early += $8 <= 25000; count += $1 }
		$1 != times || $2 != times * $8 || $3 != $8 || $7 != $8 { print "wrong:", $0 }
		END { print early, count }' "$TMP/summary")
	closing=$(awk '/^# (lost|dropped) / { sum += $3 } END { print sum }' "$TMP/summary")
	assert_contains "$(<"$TMP/summary")" '# lost '
	assert_eq "$rows" "25000 $((125000 - closing))"

	: >top
	"$SUMS" keys 7 1
	assert_eq "$(<top)" '7 7'
}

# The ring of keys has room for two such batches, and not for three.
test_the_daemon_empties_the_tables_though_nobody_reads() {
	local first
	echo summary >enable
	for first in 1 20001 40001; do
		while_stopped "$SUMS" keys "$first" 20000
		wait_until has_nothing_due
	done
	cp top "$TMP/top"
	assert_eq "$(awk '$1 == $2' "$TMP/top" | wc -l) $(wc -l <"$TMP/top")" '60000 60000'
}

test_info_and_program_say_where_events_are_counted() {
	assert_match "$(grep ^summary info)" '^summary is counted in the kernel, in [0-9]+ KiB$'
	assert_contains "$(<program)" '; hash the key' "; find the key's slot" 'map[slots]' 'r9 = be64 r9' \
		'r0 = cmpxchg *(u64 *)(r9 +16), r0, r3'
	echo 'stack ~ "*main*"' >filter
	assert_eq "$(grep ^summary info)" \
		'summary is counted in the daemon, so a flood can lose events: the kernel cannot apply all of the filter'
	assert_lacks "$(assert cat program)" 'map[slots]'
}
