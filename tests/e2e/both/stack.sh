# User stacks.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	fixture framed/libcallees.so "$CC" -O0 -g -shared -fPIC callees.c
	# shellcheck disable=SC2016 # for the dynamic linker
	fixture framed/calls "$CC" -O0 -g calls.c -L"$FIXTURES/framed" -lcallees -Wl,-rpath,'$ORIGIN'
	local name
	for name in before after; do
		# shellcheck disable=SC2016 # for the dynamic linker
		fixture "framed/$name" "$CC" -O0 -g -no-pie "-DDESCEND=$name" descents.c \
			-L"$FIXTURES/framed" -lcallees -Wl,-rpath,'$ORIGIN'
	done
}

# The frames below main() are the C library's, which vary.
from_main() {
	sed -E 's/[^" ]*;main;/main;/'
}

test_stacks_name_program_and_library_after_the_process_has_gone() {
	local path='main;run;run_round;trunk' leaf
	use_aslr
	mount_probefs
	leaf=$MNT/bin$FIXTURES/framed/libcallees.so/leaf
	mkdir "$leaf/entry" "$leaf/call"
	echo user >"$leaf/entry/stack"
	echo user >"$leaf/call/stack"
	echo stack >"$leaf/entry/by"
	kill -STOP "$DAEMON"
	"$FIXTURES/framed/calls" trunk 3
	kill -CONT "$DAEMON"
	assert_lines "$(fields "$leaf/entry/log" | from_main)" \
		"round=0 stack=\"$path;right;leaf\"" "round="{1,2}" stack=\"$path;left;leaf\""
	assert_lines "$(from_main <"$leaf/entry/top")" "$path;left;leaf 2" "$path;right;leaf 1"
	assert_eq "$(timeless "$leaf/call/log" | from_main | head -n 1)" \
		"round=0 ret=1 stack=\"$path;right;leaf\""

	# One that was running before the probe was.
	rmdir "$leaf/call" "$leaf/entry"
	start_calls "$FIXTURES/framed/calls"
	mkdir "$leaf/entry@late"
	echo user >"$leaf/entry@late/stack"
	tell trunk 1
	stop_calls
	assert_eq "$(fields "$leaf/entry@late/log" | from_main)" "round=0 stack=\"$path;right;leaf\""
}

test_a_frame_is_named_by_the_program_that_ran_then_and_a_deep_stack_is_cut() {
	local framed=$FIXTURES/framed leaf recursion stacks
	mount_probefs
	leaf=$MNT/bin$framed/libcallees.so/leaf/entry
	recursion=$MNT/bin$framed/before/before/entry
	mkdir "$leaf" "$recursion"
	echo user >"$leaf/stack"
	echo 'depth == 0' >"$recursion/filter"
	echo user >"$recursion/stack"

	# The two programs have their functions at the same addresses.
	kill -STOP "$DAEMON"
	"$framed/before" 2 "$framed/after" 1 "$framed/after" 300
	kill -CONT "$DAEMON"
	mapfile -t stacks < <(fields "$leaf/log" | from_main)
	assert_eq "${#stacks[@]}" 3
	assert_eq "${stacks[0]}" 'round=0 stack="main;before;before;before;leaf"'
	assert_eq "${stacks[1]}" 'round=0 stack="main;after;after;leaf"'
	assert_match "${stacks[2]}" '^round=0 stack="\[truncated\];(after;){254}leaf"$'
	assert_eq "$(fields "$recursion/log" | from_main)" 'depth=0 stack="main;before;before;before"'
}
