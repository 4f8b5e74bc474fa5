# Where /proc/kallsyms shows no addresses, kprobes still share events, and variables are found.
source "$CHECKOUT/tests/lib/sites.sh"

fixtures() {
	fixture sites/scheduling "$CC" -O2 sites/scheduling.c
}

asked() {
	awk '$3 == "scheduling"' "$1/log" | events | sed -E 's/^[a-z0-9_]*sys_sched_//; s/(ret=[-0-9]+).*/\1/'
}

install_probes() {
	mkdir "$CALL" "$WILD"
	echo ret:s64 >"$CALL/args"
	echo 'wild=+0(@0x10):u64' >"$WILD/args"
	[[ $HOSTTYPE != x86_64 ]] || echo 'threads=@max_threads:s32' >>"$WILD/args"
}

test_a_glob_and_a_variable() {
	local expected='getparam/entry wild=?'
	CALL="$MNT/kernel/${SYSCALL}_sched_get*/call" WILD=$MNT/kernel/${SYSCALL}_sched_getparam/entry
	[[ $HOSTTYPE != x86_64 ]] || expected+=" threads=$(</proc/sys/kernel/threads-max)"
	hide_debug_files
	mount_probefs
	with_hidden_addresses install_probes
	"$BUILT/scheduling"
	assert_lines "$(asked "$CALL")" 'get_priority_max/call ret=99' 'get_priority_min/call ret=1' \
		'getscheduler/call ret=0' 'getparam/call ret=-22'
	assert_eq "$(asked "$WILD")" "$expected"
	assert test "$(grep -c '^event ' "$CALL/info")" -lt "$(value_of "$CALL/stats" sites)"

	# Linux 5.10 counts that fault as a miss of each kprobe on the function.
	assert has_value "$CALL/stats" missed 0
	assert has_value "$WILD/stats" missed 0
}
