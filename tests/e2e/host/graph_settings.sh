# The settings, limits and forms of a graph, and graphs in other languages.
# needs: tools
source "$CHECKOUT/tests/lib/graphs.sh"

PATH=$CHECKOUT/contrib/tools:$PATH

fixtures() {
	build_graphs
	fixture graphs/exceptions g++ -O2 -g graphs.cc
	fixture graphs/goroutines build_go graphs.go
}

build_go() {
	GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build -o "$OUT" "$1"
}

test_follow_chooses_the_callees() {
	mount_graphs
	mkdir serve/graph slow/{graph,call}
	assert_eq "$(<serve/graph/follow)" ''
	assert_contains "$(<serve/graph/info)" 'note follows 4 functions, to a depth of 3' 'add globs to follow: serve'
	assert_contains "$(<slow/graph/info)" 'note left out, as they are in other files: usleep'

	printf ' 1 \r\n\n hand*\t-nothing\r\n' >serve/graph/follow
	assert_eq "$(<serve/graph/follow)" '1 hand* -nothing'
	"$GRAPHS" serve 1
	assert_lines "$(trees serve/graph)" 'serve n=1 ret=6' '  middle n=1 ret=106' '  handler n=1 ret=1002'
	assert_contains "$(<serve/graph/info)" 'note left out, as follow says so: nothing'

	assert_refused EINVAL put serve/graph/follow 64
	assert_refused EINVAL put serve/graph/follow '2,leaf'
	assert_refused EINVAL put serve/graph/follow '1 2'
	assert_refused ENOENT put serve/graph/follow 'absent_*'
	assert_contains "$REFUSAL" 'absent_*'
	assert_eq "$(<serve/graph/follow) $(trees serve/graph | wc -l)" '1 hand* -nothing 3'

	put serve/graph/follow 0
	"$GRAPHS" serve 1
	assert_lines "$(trees serve/graph)" 'serve n=1 ret=6'
	: >serve/graph/follow
	"$GRAPHS" serve 1
	assert_eq "$(trees serve/graph)" "$(served 1)"

	assert_errno ENOENT cat slow/call/tree
	assert_refused EOPNOTSUPP put serve/graph/since "bin$GRAPHS/leaf/entry"
	mkdir leaf/entry
	assert_refused EOPNOTSUPP put leaf/entry/since "bin$GRAPHS/serve/graph"
}

test_the_other_settings_are_of_the_outermost_call() {
	mount_graphs
	mkdir serve/graph slow/graph
	put serve/graph/filter 'ret == 9 || n == 4'
	put serve/graph/by n
	"$GRAPHS" serves 6
	assert_eq "$(trees serve/graph)" "$(served 2 && served 4)"
	assert_lines "$(sort serve/graph/top | xargs -L1)" '1 2' '1 4'
	assert_eq "$(value_of serve/graph/hist count) $(value_of serve/graph/stats events)" '2 12'
	assert_eq "$(stat -c %s serve/graph/tree)" "$(wc -c <serve/graph/tree)"
	: >serve/graph/log
	assert_silent cat serve/graph/tree

	put serve/graph/enable summary
	"$GRAPHS" serve 2
	assert_eq "$(value_of serve/graph/hist count)$(<serve/graph/tree)" 3
	put serve/graph/enable 0
	"$GRAPHS" serve 2
	put serve/graph/enable 1
	"$GRAPHS" serve 4
	assert_eq "$(trees serve/graph)" "$(served 4)"

	assert_refused EINVAL put slow/graph/filter 'microseconds > 0'
	put slow/graph/args 'asked=n out.n'
	put slow/graph/stack user
	put slow/graph/filter 'duration > 20ms'
	"$GRAPHS" slow 20000
	assert_match "$(trees slow/graph)" \
		$'^slow asked=20000 [a-z.]+=20000 ret=2 stack="[^"]*main;slow"\n  leaf n=20000 ret=20001\n  naps microseconds=20000 ret=1$'
	assert test "$(sed -n 's/^  naps .* duration=//p' slow/graph/tree)" -ge 20000000
}

test_a_tree_that_was_cut_says_so() {
	mount_graphs
	mkdir repeats/graph
	"$GRAPHS" repeats 10009
	assert_lines "$(trees repeats/graph | sed -n '1,2p; 10000,$p')" 'repeats count=10009 ret=10009' \
		'  leaf n=0 ret=1' '  leaf n=9998 ret=9999' \
		'# notice the tree above was cut: it has the first 10000 of 10010 calls'
	assert_eq "$(value_of repeats/graph/stats records)" 20000

	mkdir descend/graph
	"$GRAPHS" descend 70
	assert_lines "$(trees descend/graph | sed -n '64,$p')" "$(printf '%126s' '')descend depth_=7 ret=7" \
		'# notice the tree above was cut: it lacks 8 calls deeper than 63'
}

test_lost_records_and_a_short_history_are_owned_up_to() {
	mount_graphs -o buffer=16K,history=4K
	mkdir repeats/graph
	kill -STOP "$DAEMON"
	"$GRAPHS" repeats 2000
	kill -CONT "$DAEMON"
	assert_contains "$(<repeats/graph/tree)" '# lost ' 'repeats count=2000 duration=?' \
		'was cut: records were lost' 'the history has dropped its oldest events'
}

test_max_sites_keeps_the_nearest() {
	mount_graphs -o max_sites=5
	mkdir serve/graph
	"$GRAPHS" serve 1
	assert_lines "$(trees serve/graph)" 'serve n=1 ret=6' '  middle n=1 ret=106' '  nothing'
	assert_contains "$(<serve/graph/info)" 'max_sites leaves no room for them: inner leaf'
	assert_refused ENOSPC put serve/graph/follow 'leaf inner'
}

test_the_guard_takes_out_a_busy_callee() {
	mount_graphs -o max_overhead=1
	mkdir serve/graph
	"$GRAPHS" floods 1 &
	wait_until has_value serve/graph/stats state stale
	assert_contains "$(<serve/graph/tree)" '# notice hits that give no event' 'every call of leaf;'
	: >serve/graph/log
	"$GRAPHS" serve 1
	assert_eq "$(trees serve/graph)" "$(served 1 | grep -v leaf)"
}

test_every_form_a_glob_and_a_scope() {
	local line
	mount_graphs
	touch inner/graph@file
	mkdir '[mi][in][dn]*/graph'
	exec 3<middle/graph.live
	"$GRAPHS" middle 1 tail 1
	assert_lines "$(trees '[mi][in][dn]*/graph')" 'middle n=1 ret=106' '  inner n=1 ret=6' \
		'    leaf n=1 ret=2' 'inner n=2 ret=9' '  leaf n=2 ret=3'
	assert_lines "$(head -n 2 inner/graph@file | cut -d' ' -f5,9)" \
		'leaf/graph@file depth=1' 'inner/graph@file depth=0'
	assert_eq "$(head -n 3 <&3 | cut -d' ' -f5 | xargs)" 'leaf/graph inner/graph middle/graph'

	coproc WAITER { exec "$GRAPHS" waits 1 serve 5; }
	read -r -t "$PATIENCE" -u "${WAITER[0]}" line
	mkdir serve/graph
	put serve/graph/scope "pid $!"
	"$GRAPHS" serve 6
	echo "$line" >&"${WAITER[1]}"
	wait $!
	assert_eq "$(trees serve/graph)" "$(served 5)"
}

test_a_call_under_way_is_shown_when_its_probe_goes() {
	mount_graphs
	mkdir waits/graph
	exec 3<waits/graph/events
	coproc WAITER { exec "$GRAPHS" waits 1; }
	read -r -t "$PATIENCE" -u "${WAITER[0]}"
	assert_silent cat waits/graph/tree
	rmdir waits/graph
	assert_lines "$(sed -E 's/^[0-9.]+ [0-9]+ c [0-9]+ //; s/ duration=[0-9]+//' <&3)" \
		'leaf/graph n=1 ret=2 depth=1' 'waits/graph n=1 duration=? depth=0' \
		'# notice the tree above was cut: it had not returned when the probe was changed or removed'
}

test_a_call_under_way_at_a_change_is_unpaired() {
	mount_graphs
	mkdir waits/graph
	coproc WAITER { exec "$GRAPHS" waits 1; }
	read -r -t "$PATIENCE" -u "${WAITER[0]}"
	put waits/graph/follow 1
	echo >&"${WAITER[1]}"
	wait $!
	assert_eq "$(value_of waits/graph/stats unpaired)$(<waits/graph/tree)" 1
}

test_it_is_saved_restored_and_drawn_nested() {
	mount_graphs
	mkdir catches/graph
	put catches/graph/follow '2 unseen'
	probefs-state save "$MNT" "$TMP/saved"
	rm -r catches/graph
	probefs-state restore "$MNT" "$TMP/saved"
	"$GRAPHS" catches 1
	assert_lines "$(jq -c '[.function, .point, .args.depth, (.args.duration | type)]' catches/graph/log.json)" \
		'["leaf","graph",2,"number"]' '["jumps","graph",1,"null"]' '["leaf","graph",2,"number"]' \
		'["unseen","graph",1,"number"]' '["catches","graph",0,"number"]'

	# Each with the slices of its thread that enclose it.
	# shellcheck disable=SC2016 # for jq
	local enclosing='[.traceEvents[] | select(.ph != "M")] as $all | $all[] as $one | [$one.ph, $one.name] +
		[$all[] | select(.ph == "X" and .tid == $one.tid and .ts < $one.ts and .ts + .dur > $one.ts + ($one.dur // 0)).name]'
	assert_lines "$(probefs-trace catches/graph/log.json | jq -r "$enclosing | join(\" \")")" \
		'X leaf catches' 'i jumps catches' 'X leaf unseen catches' 'X unseen catches' 'X catches'
	assert_contains "$(probefs-metrics "$MNT")" probefs_call_duration_seconds_count
}

test_exceptions() {
	mount_probefs
	cd "$MNT/bin$FIXTURES/graphs/exceptions" || return
	mkdir guard/graph
	"$FIXTURES/graphs/exceptions"
	assert_lines "$(trees guard/graph)" \
		'guard n=1 ret=22' '  relay n=1 duration=?' '    fails n=1 duration=?' '      leaf n=1 ret=2' \
		'  leaf n=20 ret=21' \
		'guard n=2 duration=?' '  relay n=2 duration=?' '    fails n=2 duration=?' '      leaf n=2 ret=3' \
		'guard n=0 ret=22' '  relay n=0 ret=1' '    fails n=0 ret=0' '      leaf n=0 ret=1' '  leaf n=20 ret=21'
}

test_goroutines_that_share_a_thread_grow_and_panic() {
	local n expected=()
	mount_probefs
	cd "$MNT/bin$FIXTURES/graphs/goroutines" || return
	mkdir main.safely/graph
	assert "$FIXTURES/graphs/goroutines"
	for n in 1 2 3; do
		expected+=("main.safely n=$n ret=-1|  main.work n=$n ret=$((2 * n + 12))|    main.grow n=$n ret=$((n + 1))")
		expected[-1]+="|      main.leaf n=$n ret=$((n + 1))|    main.leaf n=$((n + 10)) ret=$((n + 11))"
		expected[-1]+="|  main.leaf n=-$n duration=?"
	done
	assert_lines "$(sorted_trees main.safely/graph)" "${expected[@]}"
	assert_match "$(<main.safely/graph/info)" "Go's runtime[^:]*:[^:]* runtime.gopanic"
	assert_lacks "$(<main.safely/graph/info)" ' r:'
}
