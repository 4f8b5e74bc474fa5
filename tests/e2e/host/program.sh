# A probe's BPF program: what `info` and `program` say of it, and what becomes of a bad one.
source "$CHECKOUT/tests/lib/calls.sh"
source "$CHECKOUT/tests/lib/sites.sh"

fixtures() {
	build_calls
	fixture spoil_program.so "$CC" -O2 -shared -fPIC spoil_program.c
	fixture sites/gcc/librelays.so gcc -O2 -g -shared -fPIC sites/relays.c
	has x86 || return 0
	fixture sites/loops-exported gcc -O2 -g -fno-omit-frame-pointer -pthread -rdynamic sites/loops.c
}

# work PROBE: what its `info` says that the kernel does, each kind of thing once.
work() {
	sed -n 's/^  kernel//p' "$1/info" | sort -u
}

test_info_says_how_each_site_is_attached_and_what_the_kernel_does() {
	local event place
	mount_calls
	mkdir "$ADD/entry"
	read -r event place <<<"$(definitions)"
	assert_lines "$(grep -A1 '^site ' "$ADD/entry/info")" 'site add+0x0' \
		"  $event ${place%:*}:$(printf %#x "${place##*:}")"
	assert_eq "$(value_of "$ADD/entry/info" event)" "${event#p:}"
	assert_eq "$(bpf_objects program "$OWNER" | grep -cx "program $(value_of "$ADD/entry/info" program) $OWNER")" 1
	if has_value "$MNT/status" page_faults yes; then
		assert_eq "$(value_of "$ADD/entry/info" pages)" 'are faulted in'
	else
		assert_contains "$(value_of "$ADD/entry/info" pages)" 'are not faulted in before Linux 6.0'
	fi
	assert_lines "$(work "$ADD/entry")" ': sends a record'

	mkdir "$ADD/call"
	put "$ADD/call/filter" 'a > 1 && duration > 5ms'
	assert_lines "$(work "$ADD/call")" ' filter: all' ": keeps the call's beginning" \
		": pairs the call's end with its beginning, and sends one record"
	put "$ADD/entry/stack" user
	put "$ADD/entry/filter" 'a > 1 && stack ~ "*main*"'
	assert_lines "$(work "$ADD/entry")" ' filter: part' ': sends a record'
	put "$ADD/entry/filter" 'stack ~ "*main*"'
	assert_lines "$(work "$ADD/entry")" ' filter: none' ': sends a record'
}

test_info_says_what_the_kernel_does_for_tail_calls_and_loops() { # needs: x86
	local relay loop
	mount_probefs
	relay=$MNT/bin$BUILT/gcc/librelays.so/relay/return
	loop=$MNT/bin$BUILT/loops-exported/converse/entry
	mkdir "$relay" "$loop"
	assert_contains "$(work "$relay")" ': notes the frame of a call that may end in a tail call' \
		': sends a record, only in a frame that a tail call leads to'
	assert_contains "$(work "$loop")" ': notes that a loop goes back to the entry'
}

test_the_listing_is_there_for_the_asking() {
	local before
	mount_calls
	mkdir "$ADD/entry"
	assert_lacks "$(assert ls -a "$ADD/entry")" program
	assert_eq "$(stat -c %a "$ADD/entry/program")" "$(stat -c %a "$ADD/entry/info")"
	refute put "$ADD/entry/program" exit 2>/dev/null
	before=$(<"$ADD/entry/program")
	assert_lines "$(head -n 2 <<<"$before")" "$(grep '^event ' "$ADD/entry/info")" '    0: r6 = r1'
	assert_contains "$before" '; site add' ': call bpf_ktime_get_ns' '= map[scratch]'
	assert_lines "$(tail -n 2 <<<"$before" | cut -d: -f2)" ' r0 = 1' ' exit'
	assert_lacks "$before" 424242

	put "$ADD/entry/filter" 'a == 424242'
	put "$ADD/entry/enable" 0
	assert_contains "$(<"$ADD/entry/program")" 424242
	rm -r "$ADD/entry"
	assert_silent ls "$MNT/probes"
}

test_a_program_that_the_verifier_rejects_is_refused_with_its_last_words() {
	LD_PRELOAD=$FIXTURES/spoil_program.so mount_calls
	touch spoil
	assert_refused EIO mkdir "$ADD/call"
	assert_contains "$REFUSAL" "the kernel's verifier rejects" 'a bug in probefs' 'R5 !read_ok'
	assert_silent ls "$MNT/probes"
	assert_silent kernel_state "$OWNER"
	assert_eq "$(value_of "$MNT/status" memory_used)" 0

	rm spoil
	mkdir "$ADD/entry"
	touch spoil
	assert_refused EIO put "$ADD/entry/filter" 'a == 1'
	assert_contains "$REFUSAL" 'R5 !read_ok'
	"$CALLS" add 2
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 1)"
}

# has_none_after KIND ID: the kernel numbers objects in rising order.
has_none_after() {
	bpf_objects "$1" "$OWNER" | awk -v last="$2" '$2 > last { exit 1 }'
}

last_id() {
	bpf_objects "$1" "$OWNER" | awk 'END { print $2 }'
}

# The first probe also makes what the whole mount shares.
test_a_probe_that_is_refused_changed_or_removed_leaves_no_program_and_no_map() {
	local program map
	LD_PRELOAD=$FIXTURES/spoil_program.so mount_calls
	mkdir "$ADD/call@first"
	put "$ADD/call@first/stack" user
	put "$ADD/call@first/scope" "pid $$"
	program=$(last_id program) map=$(last_id map)

	mkdir "$ADD/call"
	put "$ADD/call/stack" user
	put "$ADD/call/scope" "pid $$"
	refute has_none_after program "$program"
	refute has_none_after map "$map"
	touch spoil
	assert_refused EIO put "$ADD/call/filter" 'a == 1'
	rmdir "$ADD/call"
	wait_until has_none_after program "$program"
	wait_until has_none_after map "$map"
}
