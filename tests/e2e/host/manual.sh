# The manual against the product, and the sources against the architecture.
# needs: tools
source "$CHECKOUT/tests/lib/examples.sh"

fixtures() {
	build_shop
}

test_the_reference_names_every_file_of_the_tree() {
	local name names reference
	mount_shop
	reference=$(<"$CHECKOUT/docs/tree.md")
	mkdir "$shopfs"/charge/{entry,return,call,line/+4,offset/0}
	mapfile -t names < <({
		find "$MNT" -mindepth 1 -maxdepth 1 -printf '%f\n%l\n'
		find "$shopfs/charge" -mindepth 1 -printf '%f\n%l\n'
	} | grep -v '^+\?[0-9]*$' | sort -u)
	assert_contains " ${names[*]} " ' status ' ' hist ' ' .events.json '
	for name in "${names[@]}"; do
		[[ $reference == *"\`$name"[\`/]* ]] || fail "docs/tree.md lacks $name"
	done
	while read -r name _; do
		[[ $reference == *"\`$name\`"* ]] || fail "docs/tree.md lacks $name of stats"
	done <"$shopfs/charge/call/stats"
}

test_the_table_from_perf_and_bpftrace() {
	local at='1.000000000 0 shop 1'
	mount_shop
	cd "$shopfs" || exit
	# shellcheck disable=SC2016 # expanded in the example
	check_table Programs '$shop' \
		functions $'…charge\n…main\n…serve' \
		'lines and variables' '…item cents payment | if (payment == CARD)…' \
		'a line' "$at charge/line/+4 item=\"coffee\" cents=640 …cents=250 …cents=320 payment=CARD" \
		'a member' "$at serve/entry …=\"coffee\"…=\"bagel\"…=\"coffee\"…=\"cake\"" \
		'some calls' "$at charge/entry item=\"coffee\" cents=640 payment=CASH" \
		'counts by key' '4 shop' \
		latency $'count 4\n…@…' \
		'one process' "$at main/return ret=0" \
		'what is installed' "../bin$shop/main/entry" \
		'nothing more' $'info\nline\nlines\noffset'
}

test_the_check_of_includes_follows_headers() {
	mkdir -p arch resolver fs/{probe,stream,tree}
	echo '#include <elfutils/libdw.h>' >resolver/types.h
	echo '#include <fuse_lowlevel.h>' >fs/tree/node.h
	"$CHECKOUT/tests/includes"
	echo '#include "resolver/types.h"' | tee arch/a.c fs/probe/a.c >fs/tree/a.c
	echo '#include "fs/tree/node.h"' >resolver/b.c
	echo '#include "../tree/node.h"' >fs/stream/a.c
	assert_lines "$(refute "$CHECKOUT/tests/includes" | sed 's/:.*//' | sort -u)" \
		'arch/a.c -> resolver/types.h' \
		'fs/probe/a.c -> resolver/types.h -> elfutils/libdw.h' \
		'fs/stream/a.c -> ../tree/node.h' \
		'fs/tree/a.c -> resolver/types.h -> elfutils/libdw.h' \
		'resolver/b.c -> fs/tree/node.h'
}
