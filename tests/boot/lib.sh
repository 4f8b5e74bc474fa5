# A live systemd in a guest, as pid 1 of namespaces of its own, with probefs installed under it.
source "$CHECKOUT/tests/lib/examples.sh"

fixtures() {
	build_shop
}

setup() {
	[[ -v GUEST ]] || fail "systemd is started only in a guest; use make test-boot"
	export shop=$FIXTURES/manual/shop
	hide_debug_files
	make -s -C "$CHECKOUT" O="$BUILD" -o "$BUILD/probefs" install PREFIX=/usr/local
	mkdir -p /probe
	: >/etc/fstab

	# The guest sees the host's units and generators, of which only targets and the journal may start.
	mkdir units generators
	cp -d /lib/systemd/system/{*.target,*.slice,systemd-journald*.{service,socket}} units/
	cp /lib/systemd/system/systemd-{exit,poweroff}.service units/
	cp /lib/systemd/system-generators/systemd-fstab-generator generators/
	mkdir units/sysinit.target.wants
	ln -s ../systemd-journald{.service,-dev-log.socket} units/sysinit.target.wants/
	mount --bind units /lib/systemd/system
	mount --bind generators /lib/systemd/system-generators
	mount -t tmpfs units /etc/systemd/system
}

# inside COMMAND...: on the system that systemd runs.
inside() {
	nsenter --target "$SYSTEMD" --all --wd="$TMP" "$@"
}

is_running() {
	SYSTEMD=$(pgrep -P "$LAUNCHER") && [[ $(inside systemctl is-system-running 2>&1) == running ]]
}

start_systemd() {
	CGROUP=$(mktemp -d /sys/fs/cgroup/systemd.XXXXXX)
	echo "$CGROUP" >"$STATE/cgroup"
	(
		echo "$BASHPID" >"$CGROUP/cgroup.procs"
		exec env -i container=test unshare --pid --fork --kill-child --mount-proc --cgroup sh -ec '
			umount /sys/fs/cgroup
			mount -t cgroup2 cgroup2 /sys/fs/cgroup
			mount -t tmpfs run /run
			mount --bind /dev/null /dev/console
			exec /lib/systemd/systemd --unit=multi-user.target --show-status=no'
	) &
	LAUNCHER=$!
	eventually is_running || fail "$(inside systemctl --failed 2>&1; inside journalctl -n 30 2>&1)"
}

# power_off: systemd's own shutdown must leave nothing in the kernel.
power_off() {
	inside systemctl poweroff
	wait_until has_exited "$LAUNCHER"
	assert_silent kernel_state
	wait_until has_no_bpf program,map,link
}

has_left_the_kernel() {
	[[ -z $(kernel_state) ]] && has_no_bpf program,map,link
}

# assert_probes_record: those that first.sh installs.
assert_probes_record() {
	inside sh -ec "dd if=/dev/zero of=notes bs=4242 count=1 status=none; $shop"
	assert_eq "$(inside cat /probe/kernel/vfs_write/entry/log | fields)" 'count=4242 name="notes"'
	assert_match "$(inside cat /probe/kernel/vfs_write/call/top)" '^[^ ]*;ksys_write[^ ]* 1$'
	assert_eq "$(inside cat /probe/kernel/vfs_write/offset/0/log | fields)" 'size=4242'
	assert_eq "$(inside cat /probe/tracepoint/sched/sched_process_exec/entry/log | fields)" \
		"filename=\"$shop\""
	assert_lines "$(inside head -n 2 "/probe/bin$shop/charge/entry" | fields)" price=640 price=250
	assert_lines "$(inside cat "/probe/bin$shop/charge/line/31/log" | fields)" cents=250 cents=320
}

kernel_address() {
	grep -m1 ' vfs_write$' /proc/kallsyms
}
