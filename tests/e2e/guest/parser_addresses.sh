# What the parsers may still read of the kernel.
source "$CHECKOUT/tests/lib/parsers.sh"

fixtures() {
	build_calls
}

probe_by_address() {
	mount_calls
	kill_parsers KILL
	cd "$MNT/kernel" || return
	mkdir m_next/entry vfs_write/entry
	echo 'comm == "calls"' >vfs_write/entry/filter
	echo kernel >vfs_write/entry/stack
	"$CALLS" open "/run/${STATE##*/}" write 4242
	assert_match "$(fields vfs_write/entry/log)" 'stack="[^[]*;ksys_write;vfs_write"$'
}

test_no_parser_of_programs_can_read_the_kernels_memory() {
	local parser holders=0
	hide_debug_files
	mount_calls
	ls "$MNT/kernel/ksys_write/callees" >/dev/null
	mkdir "$ADD/entry"
	echo user >"$ADD/entry/stack"
	"$CALLS" add 1
	assert_contains "$(<"$ADD/entry/log")" ';add"'
	for parser in $(parsers); do
		[[ $(readlink "/proc/$parser/fd/"*) != *kcore* ]] || holders=$((holders + 1))
	done
	assert_eq "$holders" 1
}

# Functions that share a name, as m_next does, and frames can be told apart only by their addresses.
test_addresses_that_only_root_may_see() {
	local before status=0
	before=$(</proc/sys/kernel/kptr_restrict)
	hide_debug_files
	echo 1 >/proc/sys/kernel/kptr_restrict
	probe_by_address &
	wait $! || status=$?
	echo "$before" >/proc/sys/kernel/kptr_restrict
	return "$status"
}
