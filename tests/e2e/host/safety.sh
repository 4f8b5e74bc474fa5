# Large and damaged programs, and the limits.
# timeout: 200
source "$CHECKOUT/tests/lib/safety.sh"

many_functions() {
	seq 0 1999 | sed 's/.*/int many_&(int n) { return n + &; }/' >"$OUT.c"
	echo 'int main(void) { return many_7(1) + many_1999(2) != 2009; }' >>"$OUT.c"
	"$CC" -g "$OUT.c" -o "$OUT"
}

fixtures() {
	build_calls
	fixture safety_many many_functions
}

test_a_walk_of_many_functions_takes_bounded_memory() {
	local copy
	mkdir programs
	for copy in {1..5}; do
		cp "$FIXTURES/safety_many" "programs/$copy"
	done
	mount_probefs
	mkdir "$MNT/bin$TMP/programs/1/many_7/entry"
	assert_eq "$(find "$MNT/bin$TMP/programs" -path '*/many_*/info' -printf '%s\n' | wc -l)" 10001
	assert test "$(value_of "$MNT/status" nodes)" -lt 30000
	assert test "$(heap_kb)" -lt 30000
	programs/1
	assert_eq "$(fields "$MNT/bin$TMP/programs/1/many_7/entry/log")" n=1
}

test_a_long_listing_follows_its_file() {
	cp "$FIXTURES/safety_many" program
	mount_probefs
	assert_eq "$(ls "$MNT/bin$TMP/program")" "$(ls "$MNT/bin$TMP/program")"
	objcopy --redefine-sym many_7=renamed --strip-debug program
	assert_lines "$(cd "$MNT/bin$TMP/program" && printf '%s\n' many_[78]* renamed* | grep -v '[0-9][0-9]')" \
		many_8 renamed
}

test_damaged_programs_give_a_refusal_or_a_probe() {
	local round size hole
	mount_probefs -o buffer=64K
	size=$(stat -c %s "$CALLS")
	RANDOM=5
	for round in {1..60}; do
		cp "$CALLS" "$round"
		for hole in {1..12}; do
			printf '%b' "\\x$((RANDOM % 99))\\xff\\x$((RANDOM % 99))" |
				dd of="$round" bs=1 conv=notrunc status=none \
					seek=$((hole % 4 ? (RANDOM * 32768 + RANDOM) % size : size - RANDOM % 2500))
		done
		((round % 6)) || truncate -s $((RANDOM % size)) "$round"
		cat "$MNT/bin$TMP/$round"/{add,run,paint}/{info,lines} >/dev/null 2>&1 || true
		mkdir "$MNT/bin$TMP/$round"/{add/call,'*/entry'} 2>/dev/null || true
		rm -f "$MNT"/probes/*
	done
	mkdir "$MNT/bin$CALLS/add/entry"
	"$CALLS" add 1
	assert_eq "$(fields "$MNT/bin$CALLS/add/entry/log")" "$(adds 0 0)"
}

test_all_512_probes_and_500_readers_are_within_the_default_limits() {
	local n readers=() descriptor line first
	mount_calls
	mkdir "$ADD"/entry@{1..511} "$MNT/bin$FIXTURES/safety_many/many_*/entry"
	# The first has rings of 4M, or else a 48th of the memory, rounded down to a power of two.
	first=$(value_of "$ADD/entry@1/stats" buffer)
	assert test "$first" -eq $((4 << 20)) -o $((2 * first * $(ring_count) * 48)) -gt "$(value_of "$MNT/status" memory)"
	echo 'a == 3' >"$ADD/entry@1/filter"
	for n in {1..500}; do
		exec {descriptor}<"$ADD/entry@$((n + 11))/events"
		readers+=("$descriptor")
	done
	"$CALLS" pin 0 add-one 3 pin 1 add-one 4
	"$FIXTURES/safety_many"
	for descriptor in "${readers[@]}"; do
		read -r -u "$descriptor" line
		assert_contains "$line" ' a=3 b=100'
		exec {descriptor}<&-
	done
	assert_eq "$(fields "$ADD/entry@1/log")" "$(adds 3 3)"
	assert_eq "$(cat "$ADD"/entry@{2..511}/log | fields)" "$(for n in {2..511}; do adds 3 4; done)"
	assert has_value "$MNT/bin$FIXTURES/safety_many/many_*/entry/stats" sites 2000
	assert_lines "$(events "$MNT/bin$FIXTURES/safety_many/many_*/entry/log" | sort)" \
		'many_1999/entry n=2' 'many_7/entry n=1'
	rm "$MNT"/probes/*
}

test_buffer_memory_has_a_limit() {
	local cpus
	cpus=$(ring_count)
	mount_calls -o "buffer=1M,memory=$((2 * cpus))M"
	mkdir "$ADD"/entry@{1,2}
	assert_refused ENOSPC mkdir "$ADD/entry@3"
	assert_contains "$REFUSAL" memory=
	rmdir "$ADD/entry@1"
	mkdir "$ADD/entry@3"
}
