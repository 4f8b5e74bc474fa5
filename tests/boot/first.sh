# The first boot: the systemd unit, and probes saved for the second.
# timeout: 600
source "$CHECKOUT/tests/boot/lib.sh"

has_logged() {
	[[ $(inside journalctl -t probefs -o cat) == *"$1"* ]]
}

test_the_unit_starts_and_stops_under_a_waiting_reader() {
	start_systemd
	# shellcheck disable=SC2046 # a command and its arguments
	inside $(sed -n 's/\\//g; s/^\.BR "\(systemctl .*\)" \.$/\1/p' "$CHECKOUT/docs/probefs.8")
	inside mkdir /probe/kernel/do_mkdirat/entry
	inside cat /probe/kernel/do_mkdirat/entry/events >seen &
	inside mkdir made
	wait_until grep -q do_mkdirat/entry seen
	wait_until has_logged 'mounted on /probe'
	inside systemctl stop probe.mount
	assert_exits $! 0
	wait_until has_left_the_kernel
	wait_until has_logged 'unmounted from /probe'
	inside systemctl start probe.mount
	inside mkdir /probe/kernel/do_mkdirat/entry
	power_off
}

test_the_enabled_unit_mounts_at_boot_and_its_probes_are_saved() {
	systemctl --root=/ enable probe.mount
	start_systemd
	inside bash -e <<-END
		cd /probe/kernel/vfs_write
		mkdir entry call offset/0
		echo 'count name=file->f_path.dentry->d_name.name:string' >entry/args
		echo 'count == 4242' | tee entry/filter >call/filter
		echo kernel >call/stack
		echo stack >call/by
		echo size=%dx:u64 >offset/0/args
		echo 'size == 4242' >offset/0/filter
		cd /probe/tracepoint/sched/sched_process_exec
		mkdir entry
		echo filename >entry/args
		echo 'filename ~ "*/shop"' >entry/filter
		cd /probe/bin$shop/charge
		echo price=cents >entry
		mkdir line/31
		echo cents >line/31/args
		mkdir return
		echo pid 1 >return/scope
	END
	assert_probes_record
	inside /usr/local/sbin/probefs-state save /probe saved
	power_off
	{ kernel_address && cat saved; } | sed 's/^/carry /' >/dev/console
}
