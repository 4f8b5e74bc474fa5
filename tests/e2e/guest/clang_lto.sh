# Kernels that Clang optimised at link time, where static functions are called NAME.llvm.HASH.
# Before Linux 6.11 only kallsyms shows the suffix, so renaming its rows makes this kernel such a one.
source "$CHECKOUT/tests/lib/sites.sh"

setup() {
	hide_debug_files
}

# mount_with_suffix SUFFIX: gives one function, all those of a shared name and two that cannot be
# probed a suffix each, which ends in the number of its row. GCC's clones are left out, as Clang
# makes none.
mount_with_suffix() {
	awk -v names="^(pipe_write|anon_pipe_write|m_next|ftrace_ops_test|$PAGE_FAULT)\$" -v suffix="$1" \
		'$3 ~ /\./ { next } $3 ~ names { $3 = $3 suffix NR } 1' /proc/kallsyms >kallsyms
	mount --bind kallsyms /proc/kallsyms
	mount_probefs
	cd "$MNT/kernel" || return
}

check_the_renamed_functions_count() {
	local write=pipe_write mappings
	grep -q ' anon_pipe_write\.' "$TMP/kallsyms" && write=anon_pipe_write
	mkdir {"$write",m_next}/entry || fail "$(<"$MNT/errors")"
	dd if=/dev/zero bs=1 count=3 status=none | cat >/dev/null
	mappings=$(wc -l </proc/$$/maps)
	assert_eq "$(awk '$3 == "dd"' "$write/entry/log" | wc -l)" 3
	assert_eq "$(awk '$3 == "wc" && $5 == "m_next/entry"' m_next/entry/log | wc -l)" "$mappings"
	assert_refused EPERM mkdir "$PAGE_FAULT/entry"
	assert_contains "$REFUSAL" blacklist
}

test_a_kernel_that_cuts_the_hash_off() {
	mount_with_suffix .llvm.
	check_the_renamed_functions_count
	assert_refused EPERM mkdir ftrace_ops_test/entry
	assert_contains "$REFUSAL" notrace
}

test_a_kernel_that_cuts_at_the_first_dot() {
	cut -d. -f1 "$TRACEFS/available_filter_functions" >list
	mount --bind list "$TRACEFS/available_filter_functions"
	mount_with_suffix .
	check_the_renamed_functions_count
}

test_a_kernel_with_no_list_to_tell_by() {
	mount --bind /dev/null "$TRACEFS/available_filter_functions"
	mount_with_suffix .llvm.
	check_the_renamed_functions_count
}

# This kernel shows and wants a module's names whole, as later ones do with all names.
test_a_kernel_that_keeps_the_hash() { # needs: tools
	xz -dcf "$(modinfo -n dummy)" >dummy.ko
	objcopy --redefine-sym dummy_get_stats64=dummy_get_stats64.llvm.42 dummy.ko
	insmod dummy.ko numdummies=1
	mount_probefs
	mkdir "$MNT/module/dummy/dummy_get_stats64/entry"
	: "$(</proc/net/dev)"
	counted "$MNT/module/dummy/dummy_get_stats64/entry" 1
	unmount_probefs
	rmmod dummy
}
