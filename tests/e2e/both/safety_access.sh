# Who may use probefs, and what it says to the others.
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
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
