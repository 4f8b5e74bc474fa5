# User stacks of programs that have no frame pointers.
source "$CHECKOUT/tests/lib/unwound.sh"

fixtures() {
	build_unwound
	fixture unwound/one-stack "$CC" -O2 -g -fomit-frame-pointer -pthread -DONE_STACK unwound.c
}

setup() {
	use_aslr
	hide_debug_files
	mount_probefs
}

test_through_the_c_library_signals_threads_and_odd_frames() {
	local deep
	probe_leaf plain
	start_unwound "$PROGRAM" sorts signals alternates crashes threads switches aligns inlines deep
	printf -v deep 'descend;%.0s' {1..254}
	check_both_walks "$LEAF" \
		"$MAIN;sorts;libc;compare;leaf" \
		"$MAIN;signals;libc;handler;leaf" \
		"$MAIN;alternates;libc;handler;leaf" \
		"$MAIN;crashes;load;libc;escape;leaf" \
		'libc;worker;leaf' \
		'libc;coroutine;leaf' \
		"$MAIN;aligns;grows;large;leaf" \
		"$MAIN;inlines;outer;inner;leaf" \
		"[truncated];${deep}leaf"
}

test_through_pending_return_probes() {
	local relay=$MNT/bin$FIXTURES/unwound/one-stack/relay/return
	probe_leaf one-stack
	with_user_stack "$relay"
	assert_contains "$(<"$relay/info")" '  r:'
	start_unwound "$PROGRAM" relays_twice
	check_both_walks "$LEAF" "$MAIN;relays_twice;relays;sorts;libc;compare;leaf"
	assert_lines "$(stacks_of "$relay")" "$MAIN;relays_twice;"{'relays;',,'relays;',}relay
}
