# Finding functions in the kernel, its modules and the C library.
source "$CHECKOUT/tests/lib/sites.sh"
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

# from COMM PROBE: the fields of that program's events.
from() {
	awk -v comm="$1" '$3 == comm' "$2/log" | fields
}

# To a tmpfs, since the root's overlay would write twice.
write_once() {
	"$CALLS" open "/run/${STATE##*/}" write 4242
}

check_each_mapping_is_one_step() {
	local mappings
	mappings=$(wc -l </proc/$$/maps)
	assert_eq "$(from wc m_next@task_mmu.c/entry | wc -l)" "$mappings"
}

check_inlined_shared_and_unprobeable_names() {
	local shared kept=()
	cd "$MNT/kernel" || return
	refute grep -q ' file_start_write$' /proc/kallsyms
	if [[ $HOSTTYPE == powerpc64le ]]; then # it never frees a module's init code
		assert grep -qw ovl_init /proc/kallsyms
		kept=(ovl_init)
	fi
	assert_lines "$(grep -xE 'd_inode|ovl_permission|ovl_init' <(ls "$MNT/module/overlay"))" \
		d_inode "${kept[@]}" ovl_permission
	mkdir vfs_write/line/+4 file_start_write/entry
	write_once
	assert_eq "$(from calls vfs_write/line/+4 | grep -c count=4242)" 1
	assert_eq "$(from calls file_start_write/entry | wc -l)" 1

	shared=$(grep -c ' m_next$' /proc/kallsyms)
	assert test "$shared" -ge 3
	mkdir m_next@{task_mmu,namespace}.c/entry
	check_each_mapping_is_one_step
	assert_silent from wc m_next@namespace.c/entry

	assert_refused EPERM mkdir "$PAGE_FAULT/entry"
	assert_contains "$REFUSAL" blacklist handle_mm_fault
	assert_refused EPERM mkdir start_kernel/entry
	assert_contains "$REFUSAL" 'init code'
	assert_refused ERANGE mkdir vfs_write/offset/1
	assert_refused ENOSPC mkdir '*/entry'
}

check_a_module_loaded_after_the_mount() {
	assert_errno ENOENT ls "$MNT/module/dummy"
	assert_errno ENOENT ls "$MNT/kernel/dummy_change_carrier"
	modprobe dummy numdummies=1
	assert_contains "$(ls "$MNT/module")" dummy
	cd "$MNT/module/dummy" || return
	[[ $HOSTTYPE == powerpc64le ]] || assert_lacks "$(assert ls)" dummy_init_module
	mkdir dummy_change_carrier/{entry,line/+2} "$MNT/kernel/dummy_change_carrier@dummy/return"
	busybox ip link set dummy0 up
	echo 0 >/sys/class/net/dummy0/carrier
	echo 1 >/sys/class/net/dummy0/carrier
	saw dummy_change_carrier/entry new_carrier false true
	saw dummy_change_carrier/line/+2 new_carrier false true
	saw "$MNT/kernel/dummy_change_carrier@dummy/return" ret 0 0
	assert_contains "$(<dummy_change_carrier/info)" dummy.ko drivers/net/dummy.c:
	cd "$TMP" || return
	rm "$MNT"/probes/*
	rmmod dummy
	wait_while test -d "$MNT/kernel/dummy_change_carrier"
}

test_a_compressed_debug_file_of_a_module() { # needs: kernel-dwarf
	mkdir debug
	xz -0 <"/usr/lib/debug/lib/modules/$(uname -r)/kernel/drivers/net/dummy.ko" >debug/dummy.ko.xz
	hide_debug_files
	modprobe dummy numdummies=1
	mount_probefs -o "debugdir=$TMP/debug"
	cd "$MNT/module/dummy" || return
	mkdir dummy_change_carrier/line/+2
	busybox ip link set dummy0 up
	echo 0 >/sys/class/net/dummy0/carrier
	saw dummy_change_carrier/line/+2 new_carrier false
	assert_contains "$(unwrapped dummy_change_carrier/info)" dummy.ko.xz
	rmdir dummy_change_carrier/line/+2
	rmmod dummy
}

# It gets the size and the address that it had before.
test_a_module_that_is_rebuilt_and_loaded_again() { # needs: tools
	hide_debug_files
	xz -dcf "$(modinfo -n dummy)" >dummy.ko
	objcopy --redefine-sym dummy_change_carrier=dummy_change_renamed dummy.ko rebuilt.ko
	insmod dummy.ko numdummies=0
	mount_probefs
	assert_contains "$(ls "$MNT/module/dummy")" dummy_change_carrier
	rmmod dummy
	insmod rebuilt.ko numdummies=0
	ls "$MNT/module/dummy" >listed
	rmmod dummy
	assert_eq "$(grep change listed)" dummy_change_renamed
}

test_hidden_addresses_with_the_vmlinux_option() { # needs: kernel-dwarf
	touch "$STATE/vmlinux"
	mount --bind "/usr/lib/debug/boot/vmlinux-$(uname -r)" "$STATE/vmlinux"
	hide_debug_files
	mount_probefs -o "vmlinux=$STATE/vmlinux"
	cd "$MNT/kernel" || return
	with_hidden_addresses mkdir vfs_write/{entry,line/+4} m_next@task_mmu.c/entry
	write_once
	assert_eq "$(from calls vfs_write/entry | grep -c count=4242)" 1
	assert_eq "$(from calls vfs_write/line/+4 | grep -c count=4242)" 1
	check_each_mapping_is_one_step
	assert_contains "$(unwrapped vfs_write/info)" "DWARF from $STATE/vmlinux"
	umount --lazy "$STATE/vmlinux"
}

test_hidden_addresses_and_the_wrong_vmlinux() { # needs: btf
	hide_debug_files
	mount_probefs -o "vmlinux=$CALLS"
	cd "$MNT/kernel" || return
	with_hidden_addresses mkdir vfs_write/entry
	write_once
	assert_eq "$(from calls vfs_write/entry | grep -c count=4242)" 1
	assert_contains "$(unwrapped vfs_write/info)" 'kallsyms, BTF' "ignored $CALLS: its build id"
	assert_refused EPERM mkdir m_next/entry
	assert_contains "$REFUSAL" kptr_restrict
	assert_refused EPERM mkdir "$PAGE_FAULT/entry"
}

check_tracepoints() {
	cd "$MNT/tracepoint/syscalls" || return
	mkdir 'sys_e*_write/entry'
	write_once
	assert_match "$(awk '$3 == "calls"' 'sys_e*_write/entry/log' | events)" \
		$'^sys_enter_write/entry [^\n]*count=4242\nsys_exit_write/entry [^\n]*=4242$'
	assert_contains "$(<sys_enter_write/info)" 'size_t count'
	assert_refused EOPNOTSUPP mkdir sys_enter_write/return
	assert_lacks "$(assert ls "$MNT/tracepoint")" probefs ftrace enable
}

# One mount serves them all, as reading kallsyms is slow under emulation.
test_functions_modules_and_tracepoints() { # needs: kernel-dwarf
	mount_probefs
	check_inlined_shared_and_unprobeable_names
	check_a_module_loaded_after_the_mount
	check_tracepoints
}
