# A graph in a program has the right calls at the right depths, however they go.
source "$CHECKOUT/tests/lib/graphs.sh"

fixtures() {
	build_graphs
}

test_only_calls_within_the_outermost_are_sent() {
	mount_graphs
	mkdir serve/graph
	"$GRAPHS" middle 1 serve 2 middle 3
	assert_eq "$(trees serve/graph)" "$(served 2)"
	assert_lines "$(events serve/graph/log | sed -E 's/ duration=[0-9]+ / /')" \
		'leaf/graph n=2 ret=3 depth=3' 'inner/graph n=2 ret=9 depth=2' \
		'middle/graph n=2 ret=109 depth=1' 'nothing/graph depth=1' \
		'leaf/graph n=2 ret=3 depth=1' 'serve/graph n=2 ret=9 depth=0'
	assert_eq "$(head -n 1 serve/graph/tree)" "# $(tail -n 1 serve/graph/log | cut -d' ' -f1-4)"

	local records
	records=$(value_of serve/graph/stats records)
	"$GRAPHS" middle 4 repeats 50
	assert_eq "$(value_of serve/graph/stats records)" "$records"
	assert_eq "$(value_of serve/graph/stats unpaired)" 0
}

test_recursion_tail_calls_threads_longjmp_and_thread_exit() {
	mount_graphs
	mkdir {descend,ends_in_tail,meets,catches,jumps,quits}/graph
	"$GRAPHS" descend 2 descend 0 tail 1 meet 2 quit 2 leaves 1
	assert_lines "$(trees descend/graph)" 'descend depth_=2 ret=2' '  descend depth_=1 ret=1' \
		'    descend depth_=0 ret=0' '      leaf n=0 ret=1' 'descend depth_=0 ret=0' '  leaf n=0 ret=1'
	assert_lines "$(trees ends_in_tail/graph)" 'ends_in_tail n=1 ret=9' '  leaf n=1 ret=2' \
		'  passes_on n=1 ret=9' '    inner n=2 ret=9' '      leaf n=2 ret=3'
	assert_lines "$(sorted_trees meets/graph)" \
		'meets n=1 ret=18|  inner n=1 ret=6|    leaf n=1 ret=2|  leaf n=11 ret=12' \
		'meets n=2 ret=22|  inner n=2 ret=9|    leaf n=2 ret=3|  leaf n=12 ret=13'
	assert_lines "$(sorted_trees quits/graph)" \
		'quits n=1 duration=?|  inner n=1 ret=6|    leaf n=1 ret=2' \
		'quits n=2 duration=?|  inner n=2 ret=9|    leaf n=2 ret=3'

	# The second call has a deeper frame than the first, which longjmp has left.
	assert_lines "$(trees jumps/graph | grep -v '^# notice')" \
		'jumps n=1 duration=?' '  leaf n=1 ret=2' 'jumps n=0 ret=0' '  leaf n=0 ret=1'

	# So has the last leaf, whose caller is not followed.
	"$GRAPHS" catches 1
	assert_lines "$(trees catches/graph)" \
		'catches n=1 ret=9' '  jumps n=1 duration=?' '    leaf n=1 ret=2' '  leaf n=7 ret=8'
}
