# Promises that need a kernel of the test's own.
source "$CHECKOUT/tests/lib/parsers.sh"

fixtures() {
	build_calls
}

test_other_tools_keep_their_probes_and_their_events() { # needs: tools
	local filter='count == 4242' tool
	hide_debug_files
	echo "p:mine/write vfs_write count=$ARG3:u64" >>"$TRACEFS/kprobe_events"
	perf probe --quiet --add perfs=vfs_write
	echo "$filter" >"$TRACEFS/events/mine/write/filter"
	echo 1 >"$TRACEFS/events/mine/write/enable"
	"$CALLS" open /dev/null write 4242

	mount_probefs
	mkdir "$MNT/kernel/vfs_write/entry"
	"$CALLS" open /dev/null write 4242
	kill -KILL "$DAEMON"
	wait_for_daemon
	wait_until is_clean
	mount_probefs
	unmount_probefs
	"$CALLS" open /dev/null write 4242

	assert_eq "$(grep -c count=4242 "$TRACEFS/trace")" 3
	echo 0 >"$TRACEFS/events/mine/write/enable"
	for tool in mine/write probe/perfs; do
		echo "-:$tool" >>"$TRACEFS/kprobe_events"
	done
}

test_a_cpu_goes_offline_and_comes_back() {
	local probe online=/sys/devices/system/cpu/cpu1/online
	mount_calls
	# The perf event that holds a probe is on the CPU of the thread that made it.
	taskset -apc 1 "$DAEMON" >/dev/null
	mkdir "$ADD"/entry{,@stack}
	echo user >"$ADD/entry@stack/stack"
	taskset -apc 0,1 "$DAEMON" >/dev/null
	"$CALLS" pin 1 add 100
	echo 0 >"$online"
	mkdir "$ADD/entry@late"
	for probe in entry entry@stack entry@late; do
		follow "$ADD/$probe" "$probe"
	done
	"$CALLS" add 10
	echo 1 >"$online"
	wait_until has_value "$ADD/entry@stack/stats" state on
	"$CALLS" pin 1 add 1
	wait_until has_lines entry@late 11
	rm "$MNT"/probes/*
	wait
	assert_eq "$(adds_up entry 111) $(adds_up entry@stack 111) $(adds_up entry@late 11)" '0 0 0'
}

test_probing_what_the_daemon_runs_neither_hangs_nor_floods() {
	local libc began lines tids
	hide_debug_files
	mount_probefs
	libc=$(awk '/libc\.so/ { print $6; exit }' "/proc/$DAEMON/maps")
	mkdir "$MNT"/kernel/{vfs_read,fuse_dev_read,vfs_write}/entry "$MNT/bin$libc/malloc/entry" \
		"$MNT/bin$PROBEFS/node_lookup/call"
	cat "$MNT"/kernel/{vfs_read,fuse_dev_read}/entry/log "$MNT/bin$libc/malloc/entry/log" >seen
	assert has_lines seen 10
	assert has_value "$MNT/kernel/fuse_dev_read/entry/stats" events 0
	assert has_value "$MNT/bin$PROBEFS/node_lookup/call/stats" events 0
	tids=$(cd "/proc/$DAEMON/task" && echo *)
	# shellcheck disable=SC2016 # awk's field
	assert_silent awk -v tids=" $tids " 'index(tids, " " $4 " ")' seen

	# The reader's own writes feed the probe, at the rate at which it is served.
	follow "$MNT/kernel/vfs_write/entry" echoes
	wait_until has_lines echoes 300
	kill $!
	read -r began lines < <(awk '$3 == "cat" { t[n++] = $1 } END { print t[n - 1] - t[n - 101], 100 }' echoes)
	assert awk -v seconds="$began" -v lines="$lines" 'BEGIN { exit !(lines / seconds < 200) }'
}

# The last probe is hit by the very interrupt that wakes the daemon.
test_a_reader_that_waits_on_the_kernel_lets_the_daemon_sleep() { # needs: x86
	local round scoped=$MNT/kernel/${SYSCALL}_symlinkat/entry
	local traced=$MNT/tracepoint/syscalls/sys_enter_symlinkat/entry
	local waker=$MNT/tracepoint/irq_vectors/irq_work_entry/entry
	hide_debug_files
	mount_probefs
	start_calls
	mkdir "$scoped" "$traced" "$waker"
	echo "pid $PID" >"$scoped/scope"
	follow "$scoped" scoped
	follow "$traced" traced
	follow "$waker" wakings
	for round in 1 2; do
		wait_until is_idle
		"$CALLS" compare 1,1
		wait_until has_lines traced $((2 * round - 1))
		wait_until is_idle
		tell pin $((round % 2)) compare 1,1
		wait_until has_lines scoped "$round"
		wait_until has_lines traced $((2 * round))
	done
	wait_until is_idle
	assert_eq "$(wc -l <scoped) $(wc -l <traced)" '2 4'
	wait_until test -s wakings
}

test_a_module_is_unloaded() {
	local probe=$MNT/module/dummy/dummy_change_carrier/entry
	hide_debug_files
	modprobe dummy numdummies=1
	mount_probefs
	mkdir "$probe"
	follow "$probe" out
	busybox ip link set dummy0 up
	echo 0 >/sys/class/net/dummy0/carrier
	rmmod dummy
	assert_contains "$(<"$probe/stats")" 'state stale' unloaded 'events 1'
	rmdir "$probe"
	assert_exits $! 0
	assert_eq "$(wc -l <out)" 1
	assert has_no_events
}

test_damaged_btf_gives_a_refusal_or_a_probe() { # needs: btf
	local round size probe=$MNT/kernel/vfs_write/entry
	hide_debug_files
	cat /sys/kernel/btf/vmlinux >whole
	size=$(stat -c %s whole)
	touch btf
	mount --bind btf /sys/kernel/btf/vmlinux
	RANDOM=7
	for ((round = $(sized 8 2); round; round--)); do
		cat whole >btf
		if ((round % 2)); then spoil btf 24 "$((size / 200))" 20; else truncate -s $((size / round)) btf; fi
		mount_probefs
		cat "${probe%/*}/info" >/dev/null || assert_contains "$(<"$MNT/errors")" EIO
		mkdir "$probe" || assert_contains "$(<"$MNT/errors")" vfs_write/entry
		mkdir "$MNT/bin$CALLS/add/entry"
		"$CALLS" add 1
		assert_eq "$(fields "$MNT/bin$CALLS/add/entry/log")" "$(adds 0 0)"
		unmount_probefs
	done
}

# start_with_pid PID: fails if a new thread of the kernel's takes it first.
start_with_pid() {
	echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
	"$CALLS" <>orders >answers &
	(($! == $1)) || { kill $! && wait $!; }
}

test_a_reused_pid_is_not_followed() {
	local probe
	mount_calls
	start_calls
	probe=$MNT/pid/$PID/exe/add/entry
	mkdir "$probe"
	tell add-one 0
	stop_calls
	mkfifo orders
	wait_until start_with_pid "$PID"
	echo 'add-one 1' >orders
	wait_until has_lines answers 2
	assert_contains "$(<"$probe/stats")" 'state stale' 'events 1'
	assert_refused ENOENT put "$probe/args" a
}
