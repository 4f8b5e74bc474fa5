# Each refusal has its errno, says why and what to do, and leaves nothing behind.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	fixture calls-nodebug "$CC" -O2 calls.c callees.c
}

# on_terminal COMMAND...: what a user would see. The command is expected to fail.
on_terminal() {
	refute script --quiet --return --command "${*@Q}" /dev/null
}

as_nobody() {
	chmod go+x "$STATE"
	setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
}

test_a_mistyped_function_is_logged_once_with_the_nearest_names() {
	mount_calls
	assert_refused ENOENT mkdir "$BIN/step_ovre/entry"
	assert_contains "$REFUSAL" step_ovre step_over
	assert_lacks "$(assert on_terminal mkdir "$BIN/step_ovre/entry")" step_over
	assert_eq "$(<"$MNT/errors")" "$REFUSAL"
}

test_a_missing_file_or_process() {
	mount_calls
	assert_errno ENOENT mkdir "$MNT/bin$TMP/absent/main/entry"
	assert_errno ENOENT mkdir "$MNT/pid/$(</proc/sys/kernel/pid_max)/exe/main/entry"
	mkdir "$ADD/entry"
	assert_refused ENOENT put "$ADD/entry/scope" "pid $(</proc/sys/kernel/pid_max)"
	assert_refused ENOENT put "$ADD/entry/scope" 'cgroup /no/such/group'
}

test_a_line_without_debug_information() {
	local add=$MNT/bin$FIXTURES/calls-nodebug/add
	mount_calls
	assert_refused ENODATA mkdir "$add/line/+1"
	assert_contains "$REFUSAL" calls-nodebug/add/line/+1 debug -g
	assert_refused ENODATA touch "$add/line/16"
	assert_refused ENODATA cat "$add/line/17.live"
	assert_silent ls -A "$add/line"
	assert_silent kernel_state "$OWNER"
}

test_a_line_outside_the_function() {
	mount_calls
	assert_refused ERANGE mkdir "$ADD/line/9000"
	assert_match "${REFUSAL#*ERANGE}" "\\b$(line_of callees.c 'return a + b')\\b"
	assert_refused ERANGE mkdir "$ADD/line/$(line_of callees.c 'the product is known')"
	assert_refused ERANGE mkdir "$ADD/line/+40"
	assert_refused ERANGE mkdir "$ADD/offset/0x4000"
	assert_silent kernel_state "$OWNER"
}

test_malformed_names() {
	local name
	mount_calls
	for name in entyr entry@ 'entry@a b' entry@a.b line/x line/-1 line/1x offset/0xg; do
		assert_refused EINVAL mkdir "$ADD/$name"
	done
	assert_refused EINVAL touch "$ADD/exit"
	assert_contains "$REFUSAL" entry return call
	assert_silent ls "$MNT/probes"
	assert_silent kernel_state "$OWNER"
}

test_errors_has_the_newest_last() {
	mount_calls
	assert_errno ERANGE mkdir "$ADD/line/9000"
	assert_errno EINVAL mkdir "$ADD/"$'new\nline\e[2J'
	assert_lines "$(grep -oE 'ERANGE|EINVAL' "$MNT/errors")" ERANGE EINVAL
	assert_eq "$(wc -l <"$MNT/errors")" 2
	assert_lacks "$(<"$MNT/errors")" $'\e'
}

test_the_reason_is_printed_on_the_callers_terminal() {
	local seen reason
	mount_calls
	seen=$(on_terminal mkdir "$ADD/line/9000")
	reason=$(<"$MNT/errors")
	assert_contains "$seen" "${reason#*ERANGE}" "${ERRNO_TEXT[ERANGE]}"
	mkdir "$ADD/entry"
	seen=$(on_terminal bash -c "echo sideways >$ADD/entry/stack")
	reason=$(tail -n 1 "$MNT/errors")
	assert_contains "$seen" "${reason#*EINVAL}"
}

test_the_reason_is_not_written_to_a_file() {
	mount_calls
	refute mkdir "$ADD/line/9000" 2>seen
	assert_eq "$(<seen)" "mkdir: cannot create directory '$ADD/line/9000': ${ERRNO_TEXT[ERANGE]}"
}

test_noexplain_keeps_the_terminal_quiet() {
	mount_calls -o noexplain
	assert_eq "$(on_terminal mkdir "$ADD/line/9000")" \
		"mkdir: cannot create directory '$ADD/line/9000': ${ERRNO_TEXT[ERANGE]}"$'\r'
	assert_contains "$(<"$MNT/errors")" ERANGE
}

test_limits() {
	mount_calls -o max_probes=2,max_sites=1,max_setting=64
	assert_refused ENOSPC mkdir "$BIN/step_*/entry"
	assert_contains "$REFUSAL" max_sites
	mkdir "$ADD/entry" "$ADD/return"
	assert_refused ENOSPC mkdir "$ADD/entry@third"
	assert_contains "$REFUSAL" max_probes
	assert_refused E2BIG put "$ADD/entry/args" "$(echo name{1..20}=a)"
	assert_contains "$REFUSAL" max_setting
	rmdir "$ADD/return"
	mkdir "$ADD/entry@third"
}

test_not_being_root() {
	local message
	cp "$PROBEFS" probefs
	message=$(refute as_nobody ./probefs "$MNT" 2>&1)
	assert_contains "$message" root sudo
	refute is_mounted "$MNT"
}

test_only_root_may_use_the_mount() {
	assert_contains "$(refute "$PROBEFS" -o allow_other "$MNT" 2>&1)" allow_other
	refute is_mounted "$MNT"
	mount_calls
	assert_errno EACCES as_nobody ls "$MNT"
	assert_errno EACCES as_nobody mkdir "$ADD/entry"
}

test_no_dev_fuse() {
	local message
	mount -t tmpfs empty /dev
	mknod /dev/null c 1 3
	message=$(refute "$PROBEFS" "$MNT" 2>&1)
	umount /dev
	assert_contains "$message" /dev/fuse modprobe
}

test_a_bad_command_line() {
	assert_match "$(refute "$PROBEFS" 2>&1)" '[Uu]sage'
	assert_contains "$(refute "$PROBEFS" "$TMP/absent" 2>&1)" "$TMP/absent" mkdir
	: >file
	assert_contains "$(refute "$PROBEFS" "$TMP/file/below" 2>&1)" "$TMP/file/below"
	assert_contains "$(refute "$PROBEFS" -o nonesuch "$MNT" 2>&1)" nonesuch
	assert_contains "$(refute "$PROBEFS" -o buffer=lots "$MNT" 2>&1)" buffer
	refute is_mounted "$MNT"
}

# The guests have kprobes; whether this machine has is not the test's choice.
test_the_kernel_folder_is_empty_exactly_when_there_are_no_kprobes() {
	mount_calls
	if [[ -e $TRACEFS/kprobe_events ]]; then
		assert test -d "$MNT/kernel/vfs_write"
		assert_lacks "$(<"$MNT/status")" CONFIG_KPROBE_EVENTS
	else
		assert_silent ls "$MNT/kernel"
		assert_contains "$(<"$MNT/status")" CONFIG_KPROBE_EVENTS
		assert_refused EOPNOTSUPP mkdir "$MNT/kernel/vfs_write/entry"
		assert_contains "$REFUSAL" CONFIG_KPROBE_EVENTS
	fi
	mkdir "$ADD/entry"
	"$CALLS" add 1
	assert_eq "$(fields "$ADD/entry/log")" 'a=0 b=100'
}
