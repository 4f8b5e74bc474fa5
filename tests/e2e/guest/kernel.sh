# Browsing and probing the kernel, with and without its debug files.
# in every guest
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	fixture calls-O0 "$CC" -O0 -g calls.c callees.c
}

# own LOG: the fixture's events, with kernel and user addresses shortened.
own() {
	sed -E '/^[^ ]+ [^ ]+ calls /! d; s/^([^ ]+ ){4}//; s/=0x(ffff|c00[0-9a-f])[0-9a-f]{12}/=KERNEL/g; s/=0x[0-9a-f]{9,12}\b/=USER/g' "$1"
}

check_entry_and_return() {
	assert_eq "$(own vfs_write/entry/log)" 'vfs_write/entry file=KERNEL buf=USER count=4242 pos=KERNEL'
	assert_eq "$(own vfs_write/return/log)" 'vfs_write/return ret=4242'
}

# A script of three commands, run under a name of its own.
check_bash() {
	mkdir "$MNT/bin/usr/bin/bash/execute_command/entry"
	ln -s /usr/bin/bash "$TMP/calls"
	printf ':\n:\n:\n' >"$TMP/script"
	"$TMP/calls" "$TMP/script"
	assert_eq "$(own "$MNT/bin/usr/bin/bash/execute_command/entry/log" | grep -c '^execute_command/entry arg1=')" 3
}

test_with_debug_files() { # needs: kernel-dwarf
	local line
	assert_lacks "$(assert grep -m1 ' _stext$' /proc/kallsyms)" ffffffff81000000
	mount_calls
	cd "$MNT/kernel" || return
	mkdir vfs_write/entry vfs_write/return vfs_write/line/+3
	"$CALLS" open "$TMP/file" write 4242
	check_entry_and_return
	assert_match "$(own vfs_write/line/+3/log)" $'^vfs_write/line/[^\n]* count=4242[^\n]*$'
	assert_contains "$(<vfs_write/info)" DWARF "vmlinux-$(uname -r)" fs/read_write.c: 'size_t count'
	assert_refused ERANGE mkdir vfs_write/line/1
	rmdir vfs_write/entry vfs_write/return vfs_write/line/+3

	line=$(line_of calls.c 'run(argv[i]')
	line=$MNT/bin/$FIXTURES/calls-O0/main/line/$line
	mkdir "$line"
	"$FIXTURES/calls-O0" add 1 add 1
	assert_lines "$(grep -ow 'i=[^ ]*' "$line/log")" i=1 i=3
	check_bash
}

test_without_debug_files() { # needs: btf
	hide_debug_files
	mount_calls
	cd "$MNT/kernel" || return
	mkdir vfs_write/entry vfs_write/return
	"$CALLS" open "$TMP/file" write 4242
	check_entry_and_return
	assert_contains "$(<vfs_write/info)" BTF
	assert_refused ENODATA mkdir vfs_write/line/+3
	assert_contains "$REFUSAL" "linux-image-$(uname -r)-dbg"
	rmdir vfs_write/entry vfs_write/return
	check_bash

	ls -f >"$TMP/listed"
	assert_lines "$(grep -xE "vfs_write|handle_mm_fault|$PAGE_FAULT|start_kernel|__pfx_.*|.*\\.cold" \
		"$TMP/listed" | sort)" handle_mm_fault vfs_write
	assert_silent uniq -d <(assert sort "$TMP/listed")
	assert_contains "$(<"$PAGE_FAULT/info")" blacklist
	assert_refused EPERM mkdir "$PAGE_FAULT/entry"
	assert_contains "$REFUSAL" blacklist
	assert_refused ENOENT mkdir vfs_wirte/entry
	assert_contains "$REFUSAL" vfs_write
}

test_with_no_tracefs_mounted_and_ended_by_a_signal() { # needs: btf
	hide_debug_files
	umount --lazy /sys/kernel/debug "$TRACEFS"
	mount_calls
	cd "$MNT/kernel" || return
	touch vfs_write/entry
	mkdir vfs_write/call
	assert_contains "$(<"$PAGE_FAULT/info")" blacklist
	"$CALLS" open "$TMP/file" write 4242
	assert_contains "$(own vfs_write/call/log)" 'count=4242 pos=KERNEL ret=4242 duration='
	kill -TERM "$DAEMON"
	wait_for_daemon
	refute is_mounted "$MNT"
}
