# The recipes of docs/snooping.md that probe the kernel.
# needs: tools
source "$CHECKOUT/tests/lib/examples.sh"

setup() {
	hide_debug_files
	mount_probefs
}

recipe() {
	cd "$MNT" || exit
	rm -f probes/*
	follow_recipe docs/snooping.md "$1"
}

test_opens_and_commands() {
	recipe 'Which files are opened, and which opens fail?'
	assert_lines "$(jq -c '.args | [.path, (.ret | sub("^0x.*"; "pointer"))]' log.json)" \
		'["/tmp/notes","pointer"]' '[null,"-ENOENT"]'

	recipe 'Which commands are run, and by whom?'
	timeout 60 /bin/echo again >/dev/null &
	wait $!
	assert_eq "$(jq -sc 'last.args | [.ppid, .argv]' log.json)" "[$!,[\"/bin/echo\",\"again\"]]"
}

test_connections_and_drops() {
	busybox ip link set lo up
	recipe 'Who connects to where?'
	recipe 'Why are packets dropped?'
}
