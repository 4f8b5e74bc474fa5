# Kernel probes, in a guest.
# timeout: 2400
source "$CHECKOUT/tests/bench/lib.sh"

# About 300 functions, none of which runs in a guest without such a file system.
GLOB='ext4_[a-h]*'

fixtures() {
	build_hot
}

mount_and_probe() {
	mount_probefs -o "cachedir=$TMP/cache"
	mkdir "$MNT/kernel/vfs_write/entry"
}

probe_with_dwarf() {
	local function
	timed dwarf_perf perf probe --quiet --add 'benched=vfs_write file buf count pos'
	perf probe --quiet --del benched
	rm -rf cache
	timed dwarf_uncached mount_and_probe
	unmount_probefs
	timed dwarf_cached mount_and_probe
	assert_contains "$(<"$MNT/kernel/vfs_write/entry/info")" DWARF
	for function in vfs_read do_filp_open handle_mm_fault; do
		rmdir "$MNT/$(readlink "$MNT"/probes/* | cut -c 4-)"
		timed dwarf_running mkdir "$MNT/kernel/$function/entry"
	done
	timed dwarf_another mkdir "$MNT/kernel/vfs_open/entry"
	sample dwarf_heap "$(heap_kb) / 1024"
	unmount_probefs
}

test_dwarf() {
	perf probe --quiet --definition vfs_write >/dev/null # brings the debug file into the page cache
	repeat probe_with_dwarf
}

list() {
	timed list ls "$MNT/kernel"
	timed list_perf perf probe -F
}

test_listing() {
	mount_probefs
	ls "$MNT/kernel" >/dev/null
	repeat list
	sample list_heap "$(heap_kb) / 1024"
}

install_and_remove() {
	mkdir "$MNT/kernel/$GLOB/entry"
	sample glob_sites "$(value_of "$MNT/kernel/$GLOB/entry/stats" sites)"
	sed -n 's|^  p:[^/]*/|p:bench/|p' "$MNT/kernel/$GLOB/entry/info" >commands
	rmdir "$MNT/kernel/$GLOB/entry"
}

add_commands() {
	cat >>"$TRACEFS/kprobe_events"
}

# The kernel's own share: the same definitions, written straight to tracefs.
by_hand() {
	timed hand_define add_commands <commands
	timed hand_arm put "$TRACEFS/events/bench/enable" 1
	timed hand_disarm put "$TRACEFS/events/bench/enable" 0
	timed hand_delete add_commands < <(sed 's/^p/-/; s/ .*//' commands | sort -u)
}

# bpftrace has no [a-h].
glob() {
	timed glob install_and_remove
	timed glob_by_hand by_hand
	timed glob_bpftrace bpftrace --no-warnings -e \
		"$(printf 'kprobe:ext4_%s*,' {a..h} | sed 's/,$//') { @ = count(); } BEGIN { exit(); }"
}

# Without debug files both tools probe the same functions, and no inlined copies.
test_glob() {
	hide_debug_files
	mount_probefs
	ls "$MNT/kernel" >/dev/null
	repeat glob
}
