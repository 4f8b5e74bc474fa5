# The second boot: the fstab line, and the probes that the first saved.
# timeout: 600
source "$CHECKOUT/tests/boot/lib.sh"

test_the_fstab_line_mounts_at_boot_and_the_probes_are_restored() {
	[[ $(kernel_address) != "$(head -n 1 "$FIXTURES/carried")" ]] ||
		fail "the kernel has not moved: KASLR is off, or chose the same place twice"
	grep '^probefs /probe ' "$CHECKOUT/docs/probefs.8" >/etc/fstab
	start_systemd
	assert_eq "$(inside systemctl show --value -p SourcePath probe.mount)" /etc/fstab
	assert_contains "$(inside cat /probe/status)" "history $((64 << 20))"

	tail -n +2 "$FIXTURES/carried" >saved
	refute inside /usr/local/sbin/probefs-state restore /probe saved 2>said
	assert_match "$(<said)" '^[^:]*: not restored: [^ ]*/charge/return: process 1 has ended; [a-z '\'']*$'
	assert_probes_record
	power_off
}
