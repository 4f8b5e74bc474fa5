# Runs the manual's examples that probe the kernel.
# needs: tools
# timeout: 400
source "$CHECKOUT/tests/lib/examples.sh"

setup() {
	hide_debug_files
	mount_probefs
	cd "$MNT" || exit
}

test_every_recipe() {
	check_examples docs/recipes.md "$(grep -c '^## ' "$CHECKOUT/docs/recipes.md")"
}

test_the_readme_the_reference_and_the_table_from_perf() {
	# shellcheck disable=SC2016 # for jq
	local entry=kernel/vfs_write/entry filter shape='[paths(scalars) as $p | $p, (getpath($p) | type)]'
	check_examples README.md 1
	check_examples docs/args.md 1

	# shellcheck disable=SC2016 # Markdown
	filter=$(sed -n '/^### filter/,/^|/s/^`\(.*\)`$/\1/p' "$CHECKOUT/docs/tree.md")
	mkdir "$entry"
	put "$entry/args" 'count name=file->f_path.dentry->d_name.name:string'
	put "$entry/filter" "$filter"
	dd if=/dev/zero of="$TMP/a.txt" bs=5000 count=1 status=none
	dd if=/dev/zero of="$TMP/b.log" bs=5000 count=1 status=none
	assert_eq "$(fields "$entry/log")" 'count=5000 name="b.log"'
	put "$entry/filter" 'count == 4242'
	put "$entry/args" 'count buf'
	dd if=/dev/zero of=/dev/null bs=4242 count=1 status=none
	assert_eq "$(jq -c "$shape" "$entry/log.json")" "$(block_of docs/tree.md json | jq -c "$shape")"
	rmdir "$entry"

	check_table 'The kernel' 'dd if=/dev/zero of=/dev/null bs=4242 count=1 status=none' \
		'what can be probed' '…kernel/vfs_write…' \
		'the members of a struct' 'struct file {…struct inode *f_inode;…' \
		'a parameter' '…dd TID vfs_write/entry file=0x… count=4242 …' \
		'a result' '…dd TID vfs_write/return ret=4242…' \
		'a tracepoint' '…dd TID sched_process_exec/entry filename="…/dd"…' \
		'kernel stacks' '…;ksys_write;vfs_write …'
}

test_the_names_that_the_reference_gives() {
	assert_match "$(<"kernel/$PAGE_FAULT/info")" $'\nentry +no: '
	assert test -d "bin/$(command -v ls)"
	mkdir 'kernel/vfs_*/entry' kernel/vfs_write/entry@big
	assert_contains "$(<'kernel/vfs_*/entry/info')" 'site vfs_read' 'site vfs_write'
	rm probes/*
}

test_check_names_the_kernels_missing_debug_package() {
	"$PROBEFS" --check -o "cachedir=$INDEX_CACHE" >"$TMP/report"
	assert_contains "$(<"$TMP/report")" 'kprobes yes' 'btf yes'
	assert_contains "$(<"$TMP/report")" 'kernel_lines no: ' "linux-image-$(uname -r)-dbg"
}
