# Kernel stacks while return probes have replaced return addresses.
# needs: x86
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

# with_stack PROBE
with_stack() {
	mkdir "$1"
	echo "tid == $PID" >"$1/filter"
	echo kernel >"$1/stack"
}

# last_stack PROBE
last_stack() {
	sed -En '$ s/.* stack="(.*)"$/\1/p' "$1/log"
}

# whole_or CUT: the stack as it is without return probes, or what a kernel before 5.16 has of it.
whole_or() {
	if grep -q ' kretprobe_trampoline$' symbols; then echo "$1"; else echo "$WHOLE"; fi
}

test_a_return_probe_neither_adds_frames_nor_takes_them() {
	local write=$MNT/kernel/vfs_write
	hide_debug_files
	grep _trampoline /proc/kallsyms >symbols
	mount_probefs
	start_calls
	with_stack "$write/entry"
	tell open file write 1
	WHOLE=$(last_stack "$write/entry")
	assert_match "$WHOLE" '^entry_SYSCALL_64[^[]*;do_syscall_64;ksys_write;vfs_write$'

	mkdir "$MNT/kernel/ksys_write/return"
	tell write 1
	assert_eq "$(last_stack "$write/entry")" "$(whole_or '[unknown];ksys_write;vfs_write')"
	rmdir "$MNT/kernel/ksys_write/return"

	with_stack "$write/return"
	with_stack "$write/call"
	tell write 1
	assert_eq "$(last_stack "$write/call")" "$WHOLE"
	assert_eq "$(last_stack "$write/return")" "$(whole_or '[unknown];ksys_write;vfs_write')"
	assert_eq "$(last_stack "$write/entry")" "$(whole_or '[unknown];vfs_write')"
	[[ $(whole_or '') ]] || assert_contains "$(<"$write/entry/info")" 'note before Linux 5.16'

	rmdir "$write"/{return,call}
	tell write 1
	assert_eq "$(last_stack "$write/entry")" "$WHOLE"
}
