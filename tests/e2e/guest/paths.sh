# The types path, strings and symstr in the kernel.
# shellcheck disable=SC2016 # $task is a word of the args language
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	fixture values/files "$CC" -O2 -g values/files.c
}

# probe FOLDER ARGS
probe() {
	mkdir "$1" || fail "$(<"$MNT/errors")"
	put "$1/filter" 'comm == files'
	put "$1/args" "$2" || fail "$(<"$MNT/errors")"
}

# repeat COUNT TEXT
repeat() {
	printf "%.0s$2" $(seq "$1")
}

# One file is two mounts deep, and another is seen through a mount of a folder.
make_files() {
	mkdir top
	mount -t tmpfs none top
	cd top || return
	mkdir inner source bound
	mount -t tmpfs none inner
	mount --bind source bound
	touch gone 'inner/a b' source/file
}

# load_dummy FILE
load_dummy() {
	insmod "$1" numdummies=1
	busybox ip link set dummy0 up
}

# The module calls netif_carrier_off.
drop_carrier() {
	echo 0 >/sys/class/net/dummy0/carrier
}

# The module is newer than the probes, and another build of it gets its addresses.
check_names_follow_modules() {
	local old=dummy_change_carrier new=dummy_change_renamed probe
	local member=dev-\>netdev_ops-\>ndo_change_carrier
	# The last bytes announce a signature, which would no longer fit.
	xz -dcf "$(modinfo -n dummy)" | head -c -28 >old.ko
	LC_ALL=C sed "s/$old/$new/g" old.ko >new.ko
	cd "$MNT/kernel/netif_carrier_off" || return
	for probe in entry@{symstr,symbol,stack}; do
		mkdir "$probe"
		put "$probe/filter" 'comm != insmod && comm != busybox'
	done
	put entry@symstr/args "change=$member:symstr"
	put entry@symbol/args "change=$member"
	put entry@symbol/by change
	put entry@stack/stack kernel
	put entry@stack/by stack

	load_dummy "$TMP/old.ko"
	drop_carrier
	assert_eq "$(fields entry@symstr/log)" "change=$old+0x0"
	assert_eq "$(fields entry@symbol/log)" "change=$old"
	assert_eq "$(tops entry@symbol)" "1 $old"
	assert_match "$(<entry@stack/top)" ";$old;netif_carrier_off 1$"
	rmmod dummy

	# Nothing tells which of the two builds made the first call, so it may have no name.
	load_dummy "$TMP/new.ko"
	drop_carrier
	cat entry@*/top entry@*/log >/dev/null
	drop_carrier
	rmmod dummy
	assert_lines "$(grep -hc $old entry@{symstr,symbol,stack}/log)" 1 1 1
	assert_eq "$(fields entry@symstr/log | tail -n 1)" "change=$new+0x0"
	assert_eq "$(fields entry@symbol/log | tail -n 1)" "change=$new"
	assert_contains "$(tail -n 1 entry@stack/log)" ";$new;netif_carrier_off"
	assert_eq "$(tops entry@symbol | grep $old)" "1 $old"
	assert_match "$(grep $old entry@stack/top)" ";$old;netif_carrier_off 1$"
	assert_contains "$(<entry@symbol/top)" $new
	assert_contains "$(<entry@stack/top)" ";$new;netif_carrier_off"
	cd "$TMP" || return
}

test_paths_arguments_and_addresses() { # needs: btf
	local files=$FIXTURES/values/files fcntl=$MNT/kernel/security_file_fcntl/entry
	local exec=$MNT/tracepoint/syscalls/sys_enter_execve/entry main=$MNT/bin$FIXTURES/values/files/main/entry
	local open named paths
	open=$MNT/kernel/$(kernel_name do_file_open do_filp_open)/return
	hide_debug_files
	mount_probefs
	probe "$fcntl" 'file:path dentry=file->f_path.dentry:path arg:symstr'
	probe "$fcntl@counted" 'file->f_path:path'
	put "$fcntl@counted/filter" 'comm == files && f_path ~ "*/top/[bgi]*"'
	put "$fcntl@counted/by" f_path
	probe "$open" ret:path
	probe "$main" '$task->mm->exe_file:path $task->restart_block.fn:symstr'
	assert_refused EINVAL put "$fcntl/args" 'file->f_inode:path'
	assert_contains "$REFUSAL" 'fits only a struct file, path or dentry'
	mkdir "$exec"
	put "$exec/args" argv:strings
	put "$exec/filter" 'argv ~ "*/files / gone *"'
	make_files

	named=$("$files" / gone 'inner/a b' bound/file)
	assert_contains "$named" 'pipe:[' 'socket:[' "$TMP/top/gone (deleted)" "$TMP/top/bound/file"
	mapfile -t paths < <(jq -r .args.file "$fcntl/log.json")
	assert_lines "$(printf '%s\n' "${paths[@]}")" "$named" "...$(repeat 128 /d)" \
		"...$(repeat 16 "/$(repeat 250 l)")" /d "(unreachable)$TMP/top/bound/file"
	assert_eq "$(fields "$fcntl/log" | sed -n 10p)" \
		"file=\"$TMP/top/inner/a b\" dentry=\"$TMP/top/inner/a b\" arg=touch+0x4"
	# A dentry does not say through which of its mounts it was reached.
	assert_match "$(jq -r .args.dentry "$fcntl/log.json" | sed -n 11p)" "^$TMP/top/(source|bound)/file$"
	assert_contains "$(fields "$fcntl/log")" "file=\"...$(repeat 128 /d)\" dentry="
	assert_lines "$(tops "$fcntl@counted" | sort)" "1 \"(unreachable)$TMP/top/bound/file\"" \
		"1 \"$TMP/top/"{bound/file,'gone (deleted)','inner/a b'}\"
	assert_eq "$(fields "$open/log" | tail -n 1)" 'ret=?'
	assert_eq "$(fields "$main/log")" "exe_file=\"$files\" fn=do_no_restart_syscall+0x0"
	assert_eq "$(fields "$exec/log")" "argv={\"$files\",\"/\",\"gone\",\"inner/a b\",\"bound/file\"}"
	cd "$TMP" || return
	umount -R top
	check_names_follow_modules
}
