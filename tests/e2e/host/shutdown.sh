# Starting and ending the daemon. After each test the runner checks that it left nothing.
# Any daemon that starts or ends cleans up after the dead, which would hide a failure here.
# needs: quiet
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	fixture shop "$CC" -O2 -g ../../contrib/demo/shop.c
}

# A probe of each form and each way of capturing, in a program that keeps running.
install_probes() {
	ADD=$MNT/bin$CALLS/add
	start_calls
	mkdir "$ADD/entry" "$ADD/call" "$MNT/pid/$PID/exe/add/entry"
	touch "$ADD/return"
	tell add 2
	refute has_no_events
}

assert_all_gone() {
	wait_for_daemon
	refute is_mounted "$MNT"
	assert_silent kernel_state "$OWNER"
	tell add 2
}

# check_signal SIGNAL: with readers waiting.
check_signal() {
	local reader
	install_probes
	follow "$ADD/entry" out
	reader=$!
	cat "$ADD/entry.live" &
	wait_until has_lines out 2
	wait_until is_reading $!
	kill -"$1" "$DAEMON"
	assert_all_gone
	wait_until has_exited "$reader"
	wait_until has_exited $!
	assert_eq "$(fields out)" "$(adds 0 1)"
}

test_umount() {
	mount_probefs
	install_probes
	umount "$MNT"
	assert_all_gone
}

test_sigterm() {
	mount_probefs
	check_signal TERM
}

test_sigint() {
	mount_probefs
	check_signal INT
}

test_ctrl_c_in_the_foreground() {
	local started
	env --default-signal=INT "$PROBEFS" -f -o "cachedir=$INDEX_CACHE" "$MNT" &
	started=$!
	wait_until is_mounted "$MNT"
	watch_mount
	install_probes
	kill -INT "$started"
	assert_exits "$started" 0
	assert_all_gone
}

test_the_source_argument_of_fstab_is_accepted() {
	mount_probefs -o rw,dev,suid probes
	assert_eq "$(findmnt -no FSTYPE "$MNT")" fuse.probefs
}

test_mounting_does_not_hold_the_callers_output_open() {
	assert_silent "$PROBEFS" -o "cachedir=$INDEX_CACHE" "$MNT"
	watch_mount
}

test_it_needs_no_mounted_tracefs_and_mounts_none_for_others() {
	local before
	findmnt -rno TARGET -t tracefs,debugfs | sort -r | xargs -n 1 umount --lazy
	before=$(</proc/self/mounts)
	mount_calls
	mkdir "$ADD/entry"
	"$CALLS" add 1
	assert_eq "$(fields "$ADD/entry/log")" 'a=0 b=100'
	unmount_probefs
	assert_eq "$(</proc/self/mounts)" "$before"
}

test_two_mounts_do_not_disturb_each_other() {
	local first
	mount_calls
	first=$ADD/entry
	mkdir "$first"
	"$CALLS" add-one 0
	MNT=$TMP/second
	mount_calls
	mkdir "$ADD/entry"
	"$CALLS" add-one 1
	assert_eq "$(fields "$ADD/entry/log")" 'a=1 b=100'
	unmount_probefs
	"$CALLS" add-one 2
	assert_eq "$(fields "$first/log")" "$(adds 0 2)"
}

test_the_demo_shows_events_and_cleans_up() {
	local shown folder
	shown=$("$CHECKOUT/contrib/demo/run" "$PROBEFS" "$FIXTURES/shop")
	assert_lines "$(grep ' charge/entry ' <<<"$shown" | fields)" \
		'item="coffee" cents=640 payment=CASH' 'item="bagel" cents=250 payment=CARD' \
		'item="coffee" cents=320 payment=CARD' 'item="cake" cents=0 payment=CASH'
	assert_contains "$(grep ' charge/call ' <<<"$shown" | timeless)" \
		'cents=250 payment=CARD ret=890' 'cents=320 payment=CARD ret=1210' 'cents=0 payment=CASH ret=-1'
	assert_match "$shown" $'\n *2 "?coffee'
	folder=$(grep -om1 '/tmp/probefs-demo\.[^/]*' <<<"$shown")
	refute test -e "$folder"
	wait_until nothing_runs_in "$folder"
}

nothing_runs_in() {
	! pgrep -f -- "$1" >/dev/null
}
