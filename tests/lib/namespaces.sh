# Mounting probefs in namespaces of its own.

source "$CHECKOUT/tests/lib/test.sh"

# mount_in_pid_namespace: the mount shows at $MNT out here too, and $DAEMON is the host's id.
mount_in_pid_namespace() {
	mount --make-shared "$(findmnt -no TARGET -T "$MNT" | tail -n 1)"
	setsid unshare --pid --fork --mount-proc --propagation unchanged \
		"$PROBEFS" -f -o "cachedir=$INDEX_CACHE" "$MNT" &
	wait_until is_mounted "$MNT"
	OWNER=$(value_of "$MNT/status" owner)
	DAEMON=$(child_of $!)
	echo "$DAEMON $OWNER $MNT" >>"$STATE/mounts"
}

# child_of PID: its only one.
child_of() {
	local children
	children=$(<"/proc/$1/task/$1/children")
	echo "${children% }"
}

# local_id PID: in its innermost pid namespace.
local_id() {
	awk '/^NSpid/ { print $NF }' "/proc/$1/status"
}
