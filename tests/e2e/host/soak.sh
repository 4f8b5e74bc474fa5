# 32 shells make, read, change and remove probes at once, while the program runs.
# timeout: 300
# needs: sanitizers
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
	fixture soak_heap.so "$CC" -O2 -shared -fPIC soak_heap.c
}

# storm ROUNDS: half of the shells have a probe each, and the rest fight over one.
storm() {
	local shell round shells=() points=(entry call) caller
	mkdir "$ADD/entry" # so that the root always has events
	"$CALLS" add-until "$TMP/calm" >/dev/null &
	caller=$!
	for ((shell = 0; shell < 32; shell++)); do
		for ((round = 0; round < $1; round++)); do
			if ((shell % 2)); then
				churn "$ADD/${points[round % 2]}@$shell"
			else
				brawl "$ADD/return" 2>/dev/null
			fi
		done &
		shells+=($!)
	done
	for shell in "${shells[@]}"; do
		wait "$shell"
	done
	touch calm
	wait "$caller"
	rm -f calm "$MNT"/probes/*
	wait_until has_value "$MNT/status" readers 0
	wait_until has_value "$MNT/status" memory_used 0
	wait_until has_no_events # a .live probe goes only after its reader has, and its rings go first
}

brawl() {
	mkdir "$1" || true
	echo 'ret > 0' >"$1/filter" || true
	head -n 1 "$1/events" "$ADD/entry.live" "$MNT/events" >/dev/null || true
	ls -l "$1" "$MNT/probes" >/dev/null || true
	rmdir "$1" || true
}

# $HEAP holds two words: the number of reports, and their sum.
clear_heap_totals() {
	dd if=/dev/zero of="$HEAP" bs=16 count=1 conv=notrunc status=none
}

has_heap_reports() {
	(($(od -An -tu8 -N8 "$HEAP") == $1))
}

allocated_bytes() {
	local all
	read -ra all <<<"$DAEMON $(value_of "$MNT/status" parsers)"
	clear_heap_totals
	kill -USR2 "${all[@]}"
	wait_until has_heap_reports ${#all[@]}
	od -An -tu8 -j8 "$HEAP" | tr -d ' '
}

# The first stack loads its files for good, and the storm may or may not catch one.
load_names_for_stacks() {
	mkdir "$ADD/entry"
	echo user >"$ADD/entry/stack"
	"$CALLS" add 1
	assert_contains "$(<"$ADD/entry/log")" ';main;'
	rmdir "$ADD/entry"
}

# The two allocators' caches are off, as what they hold would count as allocated.
test_memory_and_descriptors_stay_flat() {
	local open bytes
	export HEAP=$TMP/heap
	clear_heap_totals
	LD_PRELOAD=$FIXTURES/soak_heap.so G_SLICE=always-malloc GLIBC_TUNABLES=glibc.malloc.tcache_count=0 \
		mount_calls -o buffer=64K,history=64K
	load_names_for_stacks
	storm 2
	open=$(descriptors) bytes=$(allocated_bytes)
	storm 4
	assert_eq "$(descriptors)" "$open"
	assert test "$(allocated_bytes)" -lt $((bytes + 256 * 1024))
	assert test "$(heap_kb)" -lt 30000
}

# The sanitizers write their reports where the runner looks for them.
check_under() {
	PROBEFS=$BUILD/$1/probefs G_SLICE=always-malloc mount_calls -o buffer=64K,history=64K
	storm 2
	unmount_probefs
}

test_under_address_sanitizer() {
	check_under sanitized
}

test_under_thread_sanitizer() {
	check_under raced
}
