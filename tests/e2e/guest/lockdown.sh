# A guest runs this file last. Nobody can read tracefs's files afterwards, the runner included.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

test_lockdown_is_named() {
	mount -t securityfs securityfs /sys/kernel/security
	mount_calls
	: >"$STATE/locked-down"
	echo confidentiality >/sys/kernel/security/lockdown
	assert_refused EPERM mkdir "$ADD/entry"
	assert_contains "$REFUSAL" 'lockdown is on'
	unmount_probefs
	assert_contains "$(refute "$PROBEFS" "$MNT" 2>&1)" 'lockdown is on'
	assert_contains "$(refute "$PROBEFS" --check)" 'lockdown is on'
}
