# The kernel's BTF, damaged.
source "$CHECKOUT/tests/lib/parsers.sh"

test_damaged_btf_gives_a_refusal_or_a_probe() { # needs: btf
	local size round parser
	hide_debug_files
	cp /sys/kernel/btf/vmlinux intact
	cp intact btf
	size=$(stat -c %s btf)
	mount --bind btf /sys/kernel/btf/vmlinux
	mount_probefs -o buffer=64K
	RANDOM=13
	for round in $(seq "$(sized 20 2)"); do
		spoil btf 24 $((size / 2)) 8
		((round % 2)) || truncate -s $((RANDOM * 64)) btf
		assert_contains "$(<"$MNT/kernel/vfs_write/info")" vfs_write
		read -r parser _ <<<"$(parsers)"
		kill -SEGV "$parser"
		wait_until has_exited "$parser"
		cp intact btf
	done
	mkdir "$MNT/kernel/vfs_write/entry"
	assert_contains "$(<"$MNT/kernel/vfs_write/entry/args")" file buf count pos
	read -r parser _ <<<"$(parsers)"
	refute has_exited "$parser"
}
