# The manual's table of bpftrace's tools. Each row's probe and settings are taken, and each of its
# fields can be had at some site. What they record is the subject of other tests.
# needs: tools x86
# timeout: 400
source "$CHECKOUT/tests/lib/test.sh"

# try_row PROBE SETTINGS FILE
try_row() {
	local setting
	mkdir "$1"
	while IFS= read -r setting; do
		[[ ! $setting ]] || put "$1/${setting%%: *}" "${setting#*: }"
	done <<<"${2//<br>/$'\n'}"
	assert test -e "$1/$3"
	assert_lacks "$(<"$1/info")" ' is ?: '
	rmdir "$1"
}

test_each_row_can_be_installed() {
	local probe settings file rows=0 libraries=/usr/lib/x86_64-linux-gnu swap_in
	swap_in=$(kernel_name swap_read_folio swap_readpage)
	modprobe -a md_mod xfs
	hide_debug_files
	mount_probefs
	cd "$MNT" || exit
	while IFS='|' read -r -u 9 _ _ probe settings file _; do
		probe=${probe/\$libc/$libraries/libc.so.6} probe=${probe/\$libssl/$libraries/libssl.so.3}
		try_row "${probe/swap_readpage/$swap_in}" "$settings" "$file"
		rows=$((rows + 1))
	done 9< <(sed -n "/^## bpftrace's tools/,/^## /p" "$CHECKOUT/docs/from-perf-and-bpftrace.md" |
		grep '^| ' | tail -n +2 | sed 's/`//g; s/ *| */|/g')
	assert_eq "$rows" 39
}
