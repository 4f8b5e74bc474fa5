# Mounting probefs, and reading and writing its files.

# mount_probefs [OPTION...]: mounts at $MNT. A cachedir= among the options wins over the test file's.
mount_probefs() {
	[[ -d $MNT ]] || is_mounted "$MNT" || mkdir -p "$MNT"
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
	wait_until has_ended "$DAEMON"
}

is_mounted() {
	[[ $(</proc/self/mounts) == *" $1 fuse"* ]]
}

# kernel_state [OWNER]: the dynamic events of one daemon; or everybody's, and the trace instances.
kernel_state() {
	local path everybodys
	if (($#)); then
		for path in "$TRACEFS/events/probefs_$1"/*/; do
			[[ ! -e $path ]] || echo "event ${path#"$TRACEFS"/events/}"
		done
	else
		everybodys=$(<"$TRACEFS/dynamic_events")
		[[ -z $everybodys ]] || echo "$everybodys"
		for path in "$TRACEFS"/instances/*; do
			[[ ! -e $path ]] || echo "instance ${path##*/}"
		done
	fi
}

build_bpf_objects() {
	fixture bpf_objects "$CC" -O2 -static bpf_objects.c
}

# bpf_objects KINDS [OWNER...]: `KIND ID OWNER` for each of these daemons' objects, or of every
# daemon's. KINDS is some of program,map,link.
bpf_objects() {
	"$FIXTURES/bpf_objects" "$@"
}

# has_no_bpf KINDS [OWNER...]: wait for this; do not assert it. The kernel frees a program's maps a
# grace period after the program, and a neighbour that looks at an object holds it for a moment.
has_no_bpf() {
	local objects
	objects=$(bpf_objects "$@") && [[ -z $objects ]]
}

# definitions: the latest daemon's lines of dynamic_events. The kernel finds its place in that list by
# counting, so a line is skipped or repeated if another test's events change between two read(2)s.
definitions() {
	local lines='' before=''
	until has_no_events || [[ -n $lines && $lines == "$before" ]]; do
		before=$lines
		lines=$(grep -F "probefs_$OWNER/" "$TRACEFS/dynamic_events") || assert_eq $? 1
	done
	has_no_events || echo "$lines"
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

# has_no_events: the latest daemon has none defined.
has_no_events() {
	[[ ! -e $TRACEFS/events/probefs_$OWNER ]]
}
