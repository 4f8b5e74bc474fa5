# callees/, callers/ and types/ in the kernel and its modules, and the examples of `help`.
source "$CHECKOUT/tests/lib/browsing.sh"

test_calls_and_types_without_dwarf() {
	hide_debug_files
	modprobe dummy numdummies=0
	mount_probefs
	cd "$MNT" || exit
	holds_among_others kernel/ksys_write/callees vfs_write
	holds_among_others kernel/vfs_write/callers ksys_write
	assert_lacks "$(assert ls kernel/vfs_write/callees)" fentry __x86_ mcount ftrace
	assert_eq "$(realpath -e module/dummy/dummy_setup/callees/ether_setup)" "$MNT/kernel/ether_setup"
	holds_among_others kernel/ether_setup/callers dummy_setup
	rmmod dummy
	assert_lacks "$(assert ls kernel/ether_setup/callers)" dummy_setup

	has btf || return 0
	holds kernel/vfs_write/types file
	assert_match "$(<kernel/vfs_write/types/file)" 'struct inode \*f_inode; +/\* +[0-9]+ +8 \*/'
	assert_lines "$(tr -s ' ' <tracepoint/sched/sched_switch/types/list_head)" \
		'struct list_head { /* offset size */' ' struct list_head *next; /* 0 8 */' \
		' struct list_head *prev; /* 8 8 */' '}; /* size 16 */'
}

test_a_function_whose_calls_were_all_inlined() { # needs: kernel-dwarf x86 tools
	mount_probefs
	cd "$MNT/kernel" || exit
	assert_match "$(unwrapped do_sys_open/info)" \
		'callers all direct calls were inlined, in [a-z0-9_, ]* __x64_sys_openat'
	holds_among_others do_sys_open/callers __x64_sys_openat __do_sys_openat
	holds_among_others do_sys_open/callees do_sys_openat2 build_open_how
	assert_contains "$(on_a_terminal 'mkdir do_sys_open/call')" \
		'probefs: kernel/do_sys_open/call: it will not see the calls that were inlined in'
	assert_contains "$(<vfs_write/types/file)" 'struct inode *f_inode;'
}

busy() {
	while :; do
		dd if=/dev/zero of="$TMP/written" bs=4242 count=1 status=none
		cat "$TMP/absent" 2>/dev/null || true
	done
}

# example NUMBER: its commands.
example() {
	sed -n "/^$1\\./,/^[0-9]/s/^ *\\$ //p" help
}

# waits_for NUMBER TEXT: an example that runs until Ctrl-C.
waits_for() {
	local shell
	bash -ec "$(example "$1")" >"$TMP/printed" &
	shell=$!
	wait_until grep -q "$2" "$TMP/printed"
	# shellcheck disable=SC2046 # pids
	kill $(pgrep -P "$shell" || true) "$shell"
}

# prints NUMBER REGEX: on a slow machine, its second can pass without an event.
prints() {
	local printed
	printed=$(bash -ec "$(example "$1")") || fail "example $1 failed: $(<errors)"
	rm -f probes/*
	[[ $printed =~ $2 ]]
}

test_help_fits_a_screen_and_its_examples_work() { # needs: btf tools
	hide_debug_files
	mount_probefs
	cd "$MNT" || exit
	assert test "$(wc -l <help)" -le 23 -a "$(wc -L <help)" -le 80
	assert_eq "$(grep -c '^[0-9]\. ' help)" 5
	assert prints 1 'rw_verify_area.*struct file \{'
	busy &
	waits_for 2 'sched_process_exec/entry filename="[a-z/]*/dd"'
	waits_for 3 'do_sys_openat2/call .*/absent".* ret=-2 '
	rm probes/*
	wait_until prints 4 'count +[1-9].*@'
	wait_until prints 5 "[0-9]+ dd \"?$TMP/written"
}
