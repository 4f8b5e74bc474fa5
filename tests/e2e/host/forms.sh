# The three ways to make a probe, labels, and the points.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	build_shared_calls
	fixture calls-O0 "$CC" -O0 -g calls.c callees.c
	fixture calls-nopie "$CC" -O2 -g -fno-pie -no-pie calls.c callees.c
	fixture calls-nodebug "$CC" -O2 calls.c callees.c
}

setup() {
	mount_calls
}

test_mkdir_records_until_rmdir() {
	"$CALLS" add-one 1
	mkdir "$ADD/entry"
	"$CALLS" add-one 2
	assert_eq "$(events "$ADD/entry/log")" 'add/entry a=2 b=100'
	assert_errno EEXIST mkdir "$ADD/entry"
	exec 3<"$ADD/entry/events"
	"$CALLS" add-one 3
	rmdir "$ADD/entry"
	"$CALLS" add-one 4
	assert_eq "$(cat <&3 | fields)" "$(adds 2 3)"
	assert_errno ENOENT rmdir "$ADD/entry"
}

test_rm_r_removes_a_probe() {
	mkdir "$ADD/entry" "$ADD/call"
	rm -r "$ADD/entry" "$ADD/call"
	assert_silent ls "$MNT/probes"
	wait_until has_no_events
}

test_a_new_probe_starts_empty() {
	mkdir "$ADD/entry"
	echo a >"$ADD/entry/args"
	"$CALLS" add 3
	rmdir "$ADD/entry"
	mkdir "$ADD/entry"
	"$CALLS" add-one 9
	assert_eq "$(fields "$ADD/entry/log")" 'a=9 b=100'
	assert_eq "$(value_of "$ADD/entry/stats" events)" 1
}

test_a_one_file_probe_has_args_and_stats_beside_it() {
	assert_errno ENOENT cat "$ADD/entry.args"
	touch "$ADD/entry@one"
	mkdir "$ADD/return"
	assert_eq "$(<"$ADD/entry@one.args")" 'a b'
	put "$ADD/entry@one" 'first=a'
	assert_eq "$(<"$ADD/entry@one.args")" 'first=a'
	"$CALLS" add 3
	assert_eq "$(value_of "$ADD/entry@one.stats" events)" 3
	assert_lines "$(ls "$ADD")" callees callers entry@one info line lines offset return types
	assert_refused EACCES put "$ADD/entry@one.args" b
	assert_errno ENOENT cat "$ADD/return.args"
	rm "$ADD/entry@one"
	assert_errno ENOENT cat "$ADD/entry@one.stats"
}

test_touch_makes_one_file() {
	touch "$ADD/entry"
	assert test -f "$ADD/entry"
	"$CALLS" add 2
	touch "$ADD/entry"
	cat "$ADD/entry" >out &
	wait_until has_lines out 2
	rm "$ADD/entry"
	wait $!
	assert_eq "$(fields out)" "$(adds 0 1)"
	assert_silent ls "$MNT/probes"
}

test_writing_to_the_file_sets_its_args() {
	echo b >"$ADD/entry"
	"$CALLS" add 1
	assert_eq "$(head -n 1 "$ADD/entry" | fields)" 'b=100'
	echo first=a >"$ADD/entry"
	"$CALLS" add-one 7
	assert_eq "$(head -n 1 "$ADD/entry" | fields)" 'first=7'
}

test_live_lasts_while_it_is_open() {
	exec 3<"$ADD/entry.live"
	assert_lines "$(ls -A "$ADD")" callees callers info line lines offset types
	"$CALLS" add 2
	assert_eq "$(head -n 2 <&3 | events)" "$(adds 0 1 | sed 's,^,add/entry ,')"
	exec 3<&-
	wait_until has_no_events
}

test_live_ends_with_ctrl_c() {
	env --default-signal=INT cat "$ADD/return.live" >out &
	wait_until is_reading $!
	"$CALLS" add 1
	wait_until has_lines out 1
	kill -INT $!
	assert_exits $! 130
	assert_eq "$(events out)" 'add/return ret=100'
	wait_until has_no_events
}

test_looking_at_live_installs_nothing() {
	assert test -f "$ADD/entry.live"
	assert has_no_events
}

test_two_live_readers_are_independent() {
	exec 3<"$ADD/entry.live"
	"$CALLS" add-one 1
	exec 4<"$ADD/entry.live"
	assert_eq "$(head -n 1 <&3 | fields)" 'a=1 b=100'
	exec 3<&-
	"$CALLS" add-one 2
	assert_eq "$(grep -m1 a=2 <&4 | fields)" 'a=2 b=100'
}

test_labels_make_separate_probes_in_one_place() {
	local line
	line=$(line_of callees.c 'the product is known')
	mkdir "$ADD/entry" "$ADD/entry@Big-1_x" "$BIN/scale/line/$line@again"
	touch "$ADD/entry@file"
	exec 3<"$ADD/entry@brief.live"
	assert_lines "$(ls "$ADD")" callees callers entry entry@Big-1_x entry@file info line lines offset types
	echo b >"$ADD/entry@Big-1_x/args"
	"$CALLS" add 1 scale 1
	rmdir "$ADD/entry"
	"$CALLS" add 1
	assert_lines "$(fields "$ADD/entry@Big-1_x/log")" b=100 b=100
	assert_eq "$(head -n 1 "$ADD/entry@file" | fields)" 'a=0 b=100'
	assert_eq "$(head -n 1 <&3 | fields)" 'a=0 b=100'
	assert_contains "$(<"$BIN/scale/line/$line@again/log")" product=-15
}

# check_points PROGRAM OBJECT: entry, return and both forms of line in OBJECT's scale().
check_points() {
	local scale=$MNT/bin$FIXTURES/$2/scale line relative
	line=$(line_of callees.c 'the product is known')
	relative=+$((line - $(line_of callees.c 'long scale(')))
	mkdir "$scale/entry" "$scale/return" "$scale/line/$line" "$scale/line/$relative"
	echo product >"$scale/line/$line/args"
	"$FIXTURES/$1" scale 2
	assert_lines "$(events "$scale/entry/log")" 'scale/entry value='{5,6}' factor=-3'
	assert_lines "$(events "$scale/return/log")" 'scale/return ret='{-14,-17}
	assert_lines "$(events "$scale/line/$line/log")" "scale/line/$line product="{-15,-18}
	assert_lines "$(grep -o 'product=[^ ]*' "$scale/line/$relative/log")" product={-15,-18}
}

test_points_in_a_pie() {
	assert_contains "$(readelf -h "$CALLS")" DYN
	check_points calls calls
}

test_points_without_optimisation() {
	check_points calls-O0 calls-O0
}

test_points_in_a_non_pie() {
	assert_contains "$(readelf -h "$FIXTURES/calls-nopie")" EXEC
	check_points calls-nopie calls-nopie
}

test_points_in_a_shared_library() {
	check_points shared/calls shared/libcallees.so
}

test_points_without_debug_information() {
	local add=$MNT/bin$FIXTURES/calls-nodebug/add
	mkdir "$add/entry" "$add/return"
	"$FIXTURES/calls-nodebug" add-one 17
	assert_match "$(fields "$add/entry/log")" '^arg1=0x11 arg2=0x64( arg[3-6]=0x[0-9a-f]+){4}$'
	assert_eq "$(fields "$add/return/log")" 'ret=0x75'
}

test_an_offset_has_no_fields() {
	mkdir "$ADD/offset/0"
	"$CALLS" add 2
	assert_lines "$(events "$ADD/offset/0/log")" add/offset/0 add/offset/0
}

test_a_running_program_is_probed_too() {
	start_calls
	mkdir "$ADD/entry"
	tell add 2
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 1)"
	rmdir "$ADD/entry"
	tell add 2
}
