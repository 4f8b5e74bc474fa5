# User stacks while a uretprobe has replaced a return address.
# needs: x86
source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	fixture relay "$CC" -O2 -g -fno-omit-frame-pointer relay.c
}

test_a_trampoline_is_named_and_leaves_later_stacks_alone() {
	local relay=$MNT/bin$FIXTURES/relay stacks
	mount_probefs
	mkdir "$relay/last/entry" "$relay/relay/return"
	assert_contains "$(<"$relay/relay/return/info")" '  r:'
	echo user >"$relay/last/entry/stack"
	"$FIXTURES/relay"
	rmdir "$relay/relay/return"
	"$FIXTURES/relay"
	mapfile -t stacks < <(sed -E 's/.*[";]main;//; s/"$//' "$relay/last/entry/log")
	# From Linux 6.12 the kernel tells what the trampoline has replaced, at an entry too.
	if printf '%s\n' 6.12 "$(uname -r)" | sort -CV; then
		assert_eq "${stacks[0]}" 'framed;last'
	else
		assert_eq "${stacks[0]}" '[uprobes];last'
	fi
	assert_eq "${stacks[*]:1}" 'framed;last'
}
