# Graphs in the kernel. The recipes have a failing mkdir and a slow read.
# timeout: 500
# needs: btf tools
source "$CHECKOUT/tests/lib/graphs.sh"

fixtures() {
	fixture graphs/options "$CC" -O2 graph_options.c
}

# innermost PROBE: in each tree, the deepest call that has returned the outermost one's result.
innermost() {
	trees "$1" | awk '/^#/ { next }
		/^[^ ]/ { if (line) print line; result = $NF; most = -1 }
		$NF == result && (depth = match($0, /[^ ]/)) > most { most = depth; line = substr($0, depth) }
		END { print line }'
}

test_a_failing_setsockopt_is_followed_through_pointers() {
	local probe=$MNT/kernel/__sys_setsockopt/graph found
	hide_debug_files
	mount_probefs
	mkdir "$probe"
	"$FIXTURES/graphs/options" refused
	mapfile -t found < <(innermost "$probe")
	assert_eq "${#found[@]}" 2
	assert_match "${found[0]}" '^s(oc)?k_setsockopt .* ret=-ENOPROTOOPT$'
	assert_match "${found[1]}" '^(do_)?tcp_setsockopt .* ret=-EINVAL$'
	assert_match "$(trees "$probe")" $'\n +tcp_setsockopt sk=0x[0-9a-f]+ level=6 optname=2 [^\n]*ret=-EINVAL'
	assert_match "$(<"$probe/info")" $'calls them all the time[^\n]* kfree'
	assert_lacks "$(assert definitions)" ' _raw_spin' ' kfree+'
	assert_eq "$(value_of "$probe/stats" missed)" 0
}

test_a_failing_mkdir_with_the_debug_file() { # needs: kernel-dwarf
	local probe found
	probe=$MNT/kernel/$(kernel_name filename_mkdirat do_mkdirat)/graph
	mount_probefs
	mkdir "$probe"
	refute mkdir /proc /absent/folder 2>/dev/null
	mapfile -t found < <(innermost "$probe" | grep 'ret=-E')
	assert_eq "${#found[@]}" 2
	assert_match "${found[0]}" '^filename_create dfd=-100 name=0x.* ret=-EEXIST$'
	assert_match "${found[1]}" '^path_parentat nd=0x.* ret=-ENOENT$'
}

# A packet to the loopback device is received in a softirq, before sendto returns.
test_an_interrupt_is_not_beneath_the_call_that_it_lands_in() {
	local send=$MNT/kernel/udp_sendmsg/graph receive=$MNT/kernel/udp_rcv/graph
	hide_debug_files
	mount_probefs -o max_sites=8
	mkdir "$send" "$receive"
	put "$send/follow" '0 ip_send_skb udp_rcv udp_queue_rcv_skb'
	put "$receive/follow" '0 udp_queue_rcv_skb'
	unshare --net "$FIXTURES/graphs/options" datagram
	assert_lines "$(trees "$send" | sed -E 's/([a-z]) .* ret=/\1 /')" 'udp_sendmsg 5' '  ip_send_skb 0'
	assert_lines "$(trees "$receive" | sed -E 's/([a-z]) .* ret=/\1 /')" 'udp_rcv 0' '  udp_queue_rcv_skb 0'
}
