# Values in the kernel, from its debug file and from BTF alone.
# shellcheck disable=SC2016 # $arg2 is a word of the args language

source "$CHECKOUT/tests/lib/calls.sh"
source "$CHECKOUT/tests/lib/strings.sh"

fixtures() {
	fixture values/system-calls "$CC" -O2 values/system_calls.c
	fixture values/pages "$CC" -O2 -g values/pages.c
	build_calls
}

# probe PATH [ARGS]
probe() {
	mkdir "$MNT/$1" || fail "$(<"$MNT/errors")"
	(($# == 1)) || put "$MNT/$1/args" "$2" || fail "$(<"$MNT/errors")"
}

# recorded PATH: the fields of the program's own events, without durations.
recorded() {
	sed -nE 's/ duration=[0-9]+//; s/^[^ ]+ [0-9]+ values-user [0-9]+ [^ ]+ //p' "$MNT/$1/log"
}

MEMBERS='count text=buf:ustring name=file->f_path.dentry->d_name.name:string file->f_inode->i_mode'
MEMBERS_SEEN='count=5 text="hello" name="notes.txt" i_mode=33184'

test_values_from_the_debug_file() { # needs: kernel-dwarf
	mount_probefs
	probe kernel/vfs_write/call "$MEMBERS pid_max busy=(runqueues.nr_running > 0)"
	probe "kernel/${SYSCALL}_lseek/entry"
	"$FIXTURES/values/system-calls"
	assert_eq "$(recorded kernel/vfs_write/call)" \
		"$MEMBERS_SEEN pid_max=$(</proc/sys/kernel/pid_max) busy=1 ret=5"
	assert_eq "$(recorded "kernel/${SYSCALL}_lseek/entry")" 'fd=77 offset=-2 whence=1'
}

test_values_from_btf() { # needs: btf
	local opener
	opener=$(kernel_name do_file_open do_filp_open)
	hide_debug_files
	mount_probefs
	probe kernel/vfs_write/entry "$MEMBERS file->f_op->llseek"
	probe "kernel/$opener/return" 'ret->f_inode->i_mode'
	probe "kernel/${SYSCALL}_openat/entry"
	"$FIXTURES/values/system-calls"
	assert_match "$(recorded kernel/vfs_write/entry)" "^$MEMBERS_SEEN llseek=[a-z_]+_llseek$"
	assert_lines "$(recorded "kernel/$opener/return")" i_mode=33184 'i_mode=?'
	assert_lines "$(recorded "kernel/${SYSCALL}_openat/entry")" \
		'dfd=-100 filename="notes.txt" flags=65 mode=416' 'dfd=-100 filename="missing.txt" flags=0 mode=0'
	assert_refused EINVAL put "$MNT/kernel/vfs_write/entry/args" 'file->f_nod'
	assert_contains "$REFUSAL" ' f_inode '
}

# The probes are at the entries, before the kernel itself has faulted a page in.
test_the_kernel_checks_each_read_and_cuts_long_strings() {
	local text=kernel/${SYSCALL}_faccessat/entry numbers=kernel/${SYSCALL}_fchmodat/entry
	local long=kernel/${SYSCALL}_symlinkat/entry
	hide_debug_files
	mount_probefs
	probe "$text" 'folder=arg1:s32 text=arg2:string user=arg2:ustring'
	probe "$numbers" 'first=+0($arg2):s32 pair=+u0($arg2):s32[2]'
	probe "$long"
	put "$MNT/$text/filter" 'folder == -77'
	"$FIXTURES/values/pages"
	"$CALLS" compare 3,4 compare 4096,4097 compare 9000,3
	assert_eq "$(fields "$MNT/$text/log" | cut -d' ' -f2- | uniq -c | xargs -d '\n' | tr -s ' ')" \
		' 6 text=? user=? 1 text="" user="" 1 text="last" user="last" 4 text=? user=?'
	assert_lines "$(fields "$MNT/$numbers/log")" 'first=? pair=?' 'first=7 pair={7,-8}' \
		'first=7 pair=?' 'first=? pair=?'
	assert_lines "$(runs "$MNT/$long/log")" 'oldname="3a" newdfd=-1 newname="4b"' \
		'oldname="4096a" newdfd=-1 newname="4096b"...' 'oldname="4096a"... newdfd=-1 newname="3b"'
}

# Modules have BTF from 5.11 on.
test_values_from_a_modules_btf() { # needs: btf
	hide_debug_files
	modprobe dummy numdummies=1
	mount_probefs
	probe module/dummy/dummy_get_stats64/entry 'dev->name dev->rtnl_link_ops->kind dev->ml_priv_type'
	: "$(</proc/net/dev)"
	assert_eq "$(fields "$MNT/module/dummy/dummy_get_stats64/entry/log")" \
		'name="dummy0" kind="dummy" ml_priv_type=ML_PRIV_NONE'
	unmount_probefs
	rmmod dummy
}

test_a_cast_of_a_tracepoints_array_shows_as_many_elements_as_it_names() {
	mount_probefs
	probe tracepoint/task/task_rename/entry 'newcomm start=newcomm:u8[3]'
	put "$MNT/tracepoint/task/task_rename/entry/filter" 'newcomm == "values-user"'
	"$FIXTURES/values/system-calls"
	assert_lines "$(fields "$MNT/tracepoint/task/task_rename/entry/log")" \
		'newcomm="values-user" start={118,97,108}'
}

test_tracepoint_fields() {
	mount_probefs
	probe tracepoint/syscalls/sys_enter_openat/entry 'dir=dfd flags:x mode'
	probe tracepoint/sched/sched_process_exec/entry
	"$FIXTURES/values/system-calls"
	assert_lines "$(recorded tracepoint/syscalls/sys_enter_openat/entry)" \
		'dir=-100 flags=0x41 mode=416' 'dir=-100 flags=0x0 mode=0'
	assert_match "$(fields "$MNT/tracepoint/sched/sched_process_exec/entry/log")" \
		'filename="[^"]*/values/system-calls" pid=[0-9]+ old_pid=[0-9]+'
}
