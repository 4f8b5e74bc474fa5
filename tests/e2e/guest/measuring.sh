# The recipes of docs/measuring.md, each with work whose answer is known.
# needs: tools
source "$CHECKOUT/tests/lib/examples.sh"

fixtures() {
	fixture known_work "$CC" -O0 -fno-builtin -fno-omit-frame-pointer known_work.c
}

setup() {
	hide_debug_files
	mount_probefs
}

recipe() {
	follow_recipe docs/measuring.md "$1"
}

# figures CONDITION FILTER: jq's FILTER of the rows of summary.json whose key meets CONDITION.
figures() {
	jq -sc "map(select(.key and (.key | $1))) | $2" summary.json
}

remove_probes() {
	cd "$MNT" || exit
	rm probes/*
}

test_reads_and_disks() {
	recipe 'Who reads how many bytes from which file?'
	remove_probes
	recipe 'How large are the reads?'
	assert_eq "$(tail -n +2 summary)" '50 1640 16 16 100 100 100'
	remove_probes
	modprobe loop
	recipe 'How long does each disk take?'
	assert_eq "$(value_of stats unpaired)" 0
}

test_waits_for_a_cpu_and_off_it() {
	recipe 'How long do threads wait for a CPU?'
	"$FIXTURES/known_work" keep-waiting 200
	assert_eq "$(figures '.next_comm == "waiter"' '.[0].max >= 2e8')" true
	remove_probes

	recipe 'Where do threads wait longest?'
	assert_eq "$(figures '.["start.comm"] == "sleep" and (.["start.stack"] | test("do_nanosleep"))' \
		'map(.sum) | add >= 1e9')" true
	"$FIXTURES/known_work" sleep
	assert_eq "$(figures '.["start.stack"] | test("main;long_sleep;.*do_nanosleep")' \
		'map(.sum) | add >= 45e7')" true
	assert_eq "$(figures '.["start.stack"] | test("main;short_naps;.*do_nanosleep")' \
		'map(.count) | add >= 10')" true
}

has_samples() {
	(($(figures '.stack | test("main;spin$")' 'map(.count) | add // 0') >= 5))
}

# rate_of NAME: the sum of its rows in the file `seconds`.
rate_of() {
	awk -v name="$1" '$3 == name { sum += $2 } END { print sum + 0 }' "$TMP/seconds"
}

test_allocations_rates_and_a_profile() {
	local reader
	recipe 'Which code allocates the most?'
	"$FIXTURES/known_work" allocate
	assert_lines "$(sed -n 's/^known_work;.*;main;//p' top)" 'few_large;malloc 3000000' \
		'many_small;malloc 1600'
	remove_probes

	recipe 'How many system calls a second?'
	exec 3<rate
	cat <&3 >"$TMP/seconds" &
	reader=$!
	exec 3<&-
	"$FIXTURES/known_work" call 5000
	remove_probes
	wait "$reader"
	assert_eq "$(rate_of caller)" 5000

	recipe 'Where does the CPU time go?'
	rm /tmp/profile.svg
	"$FIXTURES/known_work" spin &
	wait_until has_samples
	kill $!
	assert_contains "$(<flame.svg)" '<svg' '<title>spin' '<title>known_work'
}
