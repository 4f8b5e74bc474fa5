# Counting at probes on the kernel, whose programs a system call on a map would make it skip.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

test_reading_summaries_makes_no_kprobe_miss_a_hit() {
	local write=$MNT/kernel/vfs_write/call plain=$MNT/tracepoint/syscalls/sys_enter_write/entry
	local watch=$TRACEFS/instances/map_calls probe round
	hide_debug_files
	mount_probefs
	start_calls
	tell open /dev/null
	mkdir "$write" "$plain"
	for probe in "$write" "$plain"; do
		echo "pid $PID" >"$probe/scope"
		echo summary >"$probe/enable"
	done
	# shellcheck disable=SC2016 # for probefs
	echo 'size=$arg3:u64 result=$retval:s64' >"$write/args"
	echo 'size > 100' >"$write/filter"
	echo kernel >"$write/stack"
	echo size stack >"$write/by"
	echo result >"$write/value"
	assert_contains "$(<"$write/info")" 'summary is counted in the kernel'

	# The commands of bpf() that read or change a map's elements.
	mkdir "$watch"
	echo '(cmd >= 1 && cmd <= 4) || (cmd >= 21 && cmd <= 27)' >"$watch/events/syscalls/sys_enter_bpf/filter"
	echo 1 >"$watch/events/syscalls/sys_enter_bpf/enable"
	for ((round = 0; round < 5; round++)); do
		printf 'write %s\n' 200 300 300 >&"${CALLER[1]}"
		: "$(<"$write/top")" "$(<"$plain/summary")"
		for _ in 1 2 3; do
			read -r -t "$PATIENCE" -u "${CALLER[0]}"
		done
	done
	cp "$watch/trace" map_calls
	rmdir "$watch"
	assert_silent sed '/^#/d' map_calls
	assert_lines "$(sed 's/;.*;/;/' "$write/top")" '300;vfs_write 3000' '200;vfs_write 1000'

	# It has also written "ready" after each.
	assert_eq "$(tail -n +2 "$plain/summary")" '30 ? ? ? ? ? ?'
	for probe in "$write" "$plain"; do
		assert has_value "$probe/stats" missed 0
	done
}
