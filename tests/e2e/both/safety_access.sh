# Who may use probefs, and what it says to the others.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
	fixture without_bpf "$CC" -O2 without_bpf.c
}

test_another_user_can_do_nothing() {
	local as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	mount_calls
	mkdir "$ADD/entry"
	chmod go+x "$STATE"
	assert_errno EACCES "${as[@]}" ls "$MNT"
	assert_errno EACCES "${as[@]}" cat "$MNT/status"
	assert_errno EACCES "${as[@]}" cat "$ADD/entry/log"
	assert_errno EACCES "${as[@]}" mkdir "$ADD/return"
	assert_errno EACCES "${as[@]}" rmdir "$ADD/entry"
	assert_eq "$(ls "$MNT/probes")" 1
}

test_a_missing_capability_and_a_container_without_tracefs_are_named() {
	assert_contains "$(refute setpriv --bounding-set=-sys_admin "$PROBEFS" "$MNT" 2>&1)" CAP_SYS_ADMIN
	mount -t tmpfs hidden /sys/kernel
	assert_contains "$(refute unshare --map-root-user --mount "$PROBEFS" "$MNT" 2>&1)" tracefs container
	umount /sys/kernel
	refute is_mounted "$MNT"
}

test_a_seccomp_filter_that_denies_bpf_is_named() {
	local eperm=1 enosys=38 answer
	for answer in $eperm $enosys; do
		assert_contains "$(refute "$FIXTURES/without_bpf" "$answer" "$PROBEFS" "$MNT" 2>&1)" 'seccomp filter'
		refute is_mounted "$MNT"
	done
	refute "$FIXTURES/without_bpf" $eperm "$PROBEFS" --check >report
	assert_match "$(value_of report bpf_events)" '^no: .*a seccomp filter denies the bpf system call'
}

# mount_contained MEMLOCK [OPTION...]: with no capability but CAP_SYS_ADMIN.
mount_contained() {
	# Where that limit counts, it is for all of root's maps together.
	[[ ! -v GUEST ]] || wait_until has_no_bpf program,map
	prlimit --memlock="$1" setpriv --bounding-set=-all,+sys_admin "$PROBEFS" -o "cachedir=$INDEX_CACHE" "${@:2}" "$MNT"
	watch_mount
	assert_contains "$(<"/proc/$DAEMON/status")" $'CapEff:\t0000000000200000'
	ADD=$MNT/bin$CALLS/add
}

# On Linux 5.10 the tables of open calls need more locked memory than the usual 8 MiB.
test_cap_sys_admin_alone_will_do() {
	local write=$MNT/kernel/vfs_write/call exec=$MNT/tracepoint/sched/sched_process_exec/entry
	local megabytes=8
	[[ ! -v GUEST ]] || megabytes=128
	hide_debug_files
	mount_contained $((megabytes << 20)) -o buffer=64K
	mkdir "$ADD/call"
	put "$ADD/call/stack" user
	"$CALLS" add-one 7
	assert_match "$(timeless "$ADD/call/log")" '^a=7 b=100 ret=107 stack=".*main;.*add"$'
	[[ -v GUEST ]] || return 0

	mkdir "$write" "$exec"
	put "$write/args" "size=\$arg3:u64"
	put "$write/filter" 'size == 4242'
	put "$exec/args" filename
	dd if=/dev/zero of=/dev/null bs=4242 count=1 status=none
	assert_match "$(timeless "$write/log")" '^size=4242( ret=4242)?$'
	assert_contains "$(fields "$exec/log")" '/dd"'
}

test_too_little_locked_memory_is_named_where_it_matters() {
	mount_contained $((1 << 20)) -o buffer=4M
	if printf '%s\n' 5.11 "$(uname -r)" | sort --version-sort --check=quiet; then
		assert_eq "$(value_of "$MNT/status" bpf_memory)" yes
		mkdir "$ADD/entry"
	else
		assert_match "$(value_of "$MNT/status" bpf_memory)" '^no: .* 1024 KiB; .*CAP_SYS_RESOURCE'
		assert_refused EPERM mkdir "$ADD/entry"
		assert_contains "$REFUSAL" 'ulimit -l' CAP_SYS_RESOURCE
	fi
}
