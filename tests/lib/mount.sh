# Mounting probefs, and reading and writing its files.

# mount_probefs [OPTION...]: mounts at $MNT. A cachedir= among the options wins over the shared one.
mount_probefs() {
	mkdir -p "$MNT"
	"$PROBEFS" -o "cachedir=$INDEX_CACHE" "$@" "$MNT"
	watch_mount
}

# watch_mount: has the mount at $MNT, however it was made, unmounted and checked after the test.
watch_mount() {
	DAEMON=$(value_of "$MNT/status" pid)
	OWNER=$(value_of "$MNT/status" owner)
	echo "$DAEMON $OWNER $MNT" >>"$STATE/mounts"
}

# unmount_probefs: returns once the daemon has cleaned up and gone.
unmount_probefs() {
	umount "$MNT"
	wait_for_daemon
}

# wait_for_daemon: after ending it some other way. An end that nobody waited for fails the test.
wait_for_daemon() {
	: >"$STATE/ended.$DAEMON"
	wait_until has_exited "$DAEMON"
}

is_mounted() {
	[[ $(</proc/self/mounts) == *" $1 fuse"* ]]
}

# kernel_state [OWNER]: the dynamic events and trace instances of one daemon, or of everybody.
kernel_state() {
	local line mark=${1:+probefs_$1}
	while read -r line; do
		[[ $line != *"$mark/"* ]] || echo "$line"
	done <"$TRACEFS/dynamic_events"
	for line in "$TRACEFS/instances/${mark:+${mark}_}"*; do
		[[ ! -e $line ]] || echo "instance ${line##*/}"
	done
}

# hide_debug_files: for the rest of this test, as if no debug package were installed.
hide_debug_files() {
	mount -t tmpfs hidden /usr/lib/debug
}

# value_of FILE KEY: from a file of `key value` lines, such as status, stats or hist.
value_of() {
	local key value
	while read -r key value; do
		if [[ $key == "$2" ]]; then
			echo "$value"
			return
		fi
	done <<<"$(<"$1")"
	fail "no '$2' line in $1: $(<"$1")"
}

# has_value FILE KEY VALUE
has_value() {
	[[ $(value_of "$1" "$2") == "$3" ]]
}

# put FILE TEXT: `echo TEXT > FILE` as a command, for assert_errno and assert_refused.
put() {
	echo "$2" >"$1"
}

# events [FILE]: event lines from FUNC/POINT on; notices stay whole.
events() {
	sed -E '/^#/! s/^([^ ]+ ){4}//' "$@"
}

# fields [FILE]: only the `name=value` part of event lines; notices stay whole.
fields() {
	sed -E '/^#/! s/^([^ ]+( |$)){5}//' "$@"
}

# assert_refused ERRNO COMMAND...: it fails with ERRNO and logs one line, left in $REFUSAL.
assert_refused() {
	local before after
	mapfile -t before <"$MNT/errors"
	assert_errno "$@"
	mapfile -t after <"$MNT/errors"
	((${#after[@]} == ${#before[@]} + 1)) ||
		fail "expected one new line in errors from ${*:2}, got: ${after[*]:${#before[@]}}"
	REFUSAL=${after[-1]}
	assert_contains "$REFUSAL" "$1"
}

# has_no_events: the latest daemon has none defined. It may keep instances for later probes.
has_no_events() {
	[[ $(<"$TRACEFS/dynamic_events") != *"probefs_$OWNER/"* ]]
}
