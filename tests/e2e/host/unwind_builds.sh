# User stacks of programs that were built in other ways, and where the walk has to stop.
# needs: x86
source "$CHECKOUT/tests/lib/unwound.sh"

build_go() {
	GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build "${@:2}" -o "$OUT" "$1"
}

strip_but_leaf() {
	strip --keep-symbol=leaf -o "$OUT" "$1"
}

fixtures() {
	local tableless=(-O2 -fno-asynchronous-unwind-tables -pthread unwound.c)
	build_unwound
	fixture unwound/stripped strip_but_leaf "$FIXTURES/unwound/plain"
	fixture unwound/fixed "$CC" -O2 -g -no-pie -pthread unwound.c
	fixture unwound/fixed-stripped strip_but_leaf "$FIXTURES/unwound/fixed"
	fixture unwound/static "$CC" -O2 -static -pthread unwound.c
	fixture unwound/static-stripped strip_but_leaf "$FIXTURES/unwound/static"
	fixture unwound/debug-frame "$CC" -g "${tableless[@]}"
	fixture unwound/framed "$CC" -fno-omit-frame-pointer "${tableless[@]}"
	fixture unwound/tableless "$CC" "${tableless[@]}"
	fixture unwound/clang clang -w -O2 -g -fuse-ld=lld -pthread unwound.c
	fixture unwound/i386 "$CC" -m32 -O2 -g -pthread unwound.c
	fixture unwound/go build_go unwound.go
	fixture unwound/go-stripped build_go unwound.go -ldflags='-s -w'
	fixture unwound/host "$CC" -O2 plugin_host.c -ldl
	fixture unwound/small.so "$CC" -shared -DSIZE=8 plugin_frame.c
	fixture unwound/large.so "$CC" -shared -DSIZE=120 plugin_frame.c
}

setup() {
	hide_debug_files
	mount_probefs
}

test_other_tables_compilers_and_word_sizes() {
	local build aligned
	for build in debug-frame clang i386 framed tableless; do
		# Only a table tells where a function that has realigned the stack came from.
		[[ $build == @(framed|tableless) ]] && aligned='[truncated]' || aligned=$MAIN
		probe_leaf "$build"
		start_unwound "$PROGRAM" sorts signals threads aligns
		check_both_walks "$LEAF" "$MAIN;sorts;libc;compare;leaf" "$MAIN;signals;libc;handler;leaf" \
			'libc;worker;leaf' "$aligned;aligns;grows;large;leaf"
		stop_unwound
	done
}

test_a_stack_ends_with_the_function_that_is_probed() {
	local functions=$MNT/bin$FIXTURES/unwound/plain name
	for name in inlines outer inner; do
		with_user_stack "$functions/$name/entry"
	done
	"$FIXTURES/unwound/plain" inlines </dev/null >/dev/null
	assert_eq "$(stacks_of "$functions/inlines/entry")" "$MAIN;inlines"
	assert_eq "$(stacks_of "$functions/outer/entry")" "$MAIN;inlines;outer"
	assert_eq "$(stacks_of "$functions/inner/entry")" "$MAIN;inlines;outer;inner"
}

test_code_that_is_returned_to_without_a_call_has_its_own_name() {
	probe_leaf static
	"$PROGRAM" signals switches </dev/null >/dev/null
	assert_lines "$(grep -oE '[^;"]+;[^;]+;leaf' "$LEAF/log")" '__restore_rt;handler;leaf' \
		'__start_context;coroutine;leaf'
	probe_leaf static-stripped
	"$PROGRAM" signals </dev/null >/dev/null
	assert_match "$(stacks_of "$LEAF" | looked_up "$FIXTURES/unwound/static")" ';__restore_rt;handler$'
}

test_go_with_and_without_its_symbols() {
	local build
	for build in go go-stripped; do
		probe_leaf "$build" main.leaf
		"$PROGRAM"
		assert_lines "$(stacks_of "$LEAF" | sed 's/.abi0//')" \
			'runtime.goexit;runtime.main;main.main;main.descend;main.leaf' \
			'runtime.goexit;main.main.func1;main.worker;main.descend;main.descend;main.descend;main.leaf'
	done
}

test_a_walk_that_cannot_go_on_says_so_and_invents_nothing() {
	probe_leaf plain
	start_unwound "$PROGRAM" misleads smashes
	check_both_walks "$LEAF" '[truncated];bare;leaf' '[truncated];smashes;leaf'
}

# looked_up PROGRAM: with what addr2line says of each frame that has no symbol.
looked_up() {
	local frame
	tr ';' '\n' | while read -r frame; do
		[[ $frame =~ ^\[.*stripped\+(0x[0-9a-f]+)\]$ ]] || continue
		addr2line -fie "$1" "${BASH_REMATCH[1]}" | sed -n 'p;n' | tac
	done | paste -sd';'
}

test_a_frame_without_a_symbol_can_be_looked_up_later() {
	local pair
	for pair in plain:stripped fixed:fixed-stripped; do
		probe_leaf "${pair#*:}"
		"$PROGRAM" inlines </dev/null >/dev/null
		assert_eq "$(stacks_of "$LEAF" | looked_up "$FIXTURES/unwound/${pair%:*}")" '_start;main;inlines;outer;inner'
	done
}

# load LIBRARY: leaves its function's address in $REPLY.
load() {
	echo "$FIXTURES/unwound/$1.so" >&"${UNWOUND[1]}"
	read -ru "${UNWOUND[0]}"
}

test_a_rule_is_not_used_for_other_code_at_the_same_address() {
	local whole="$MAIN;plugin;leaf" address
	probe_leaf host
	coproc UNWOUND { exec "$PROGRAM"; }
	load small
	address=$REPLY
	assert_eq "$(stacks_of "$LEAF")" "$whole"
	load large
	assert_eq "$REPLY" "$address"
	assert_lines "$(stacks_of "$LEAF")" "$whole" '[truncated];plugin;leaf'
	load large
	assert_eq "$(stacks_of "$LEAF" | tail -n 1)" "$whole"
}

test_a_flood_from_the_first_hit_on_is_counted_by_whole_stacks() {
	probe_leaf plain
	put "$LEAF/enable" summary
	put "$LEAF/by" stack
	"$PROGRAM" floods </dev/null >/dev/null
	assert_eq "$(short_stacks <"$LEAF/top")" "$MAIN;floods;leaf 50000"
}

test_a_stopped_daemon_costs_frames_but_no_counts() {
	probe_leaf plain
	put "$LEAF/enable" summary
	put "$LEAF/by" stack
	kill -STOP "$DAEMON"
	"$PROGRAM" floods </dev/null >/dev/null
	kill -CONT "$DAEMON"
	short_stacks <"$LEAF/top" | sort >rows
	# The last copies can find room for only some of their pages.
	assert_lines "$(cut -d' ' -f1 rows | grep -vxE '\[truncated\];((libc;)?main;)?floods;leaf')" \
		'[truncated];leaf' "$MAIN;floods;leaf"
	assert_eq "$(awk '{ sum += $2 } END { print sum }' rows)" 50000
}
