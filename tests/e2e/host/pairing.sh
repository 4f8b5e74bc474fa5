# Which start an end gets, and what counts as unpaired.
source "$CHECKOUT/tests/lib/pairs.sh"

fixtures() {
	build_pairs
	build_calls
	fixture faulting "$CC" -O2 -g -pthread faulting.c
}

setup() {
	mount_probefs -o buffer=2M
	cd "$MNT/bin$PAIRS" || return
}

test_a_thread_ends_its_own_latest_start() {
	local probe=finish/entry time start duration
	span "$probe" begin/entry 'id start.id'
	start_calls "$PAIRS"
	tell finish 1 begin 2 finish 3 finish 4 begin 5 begin 6 finish-in-thread 7 pin 0 pin 1 finish 8
	paired "$probe" 4 'start.id=2 id=3' 'start.id=6 id=8'
	assert has_value "$probe/stats" sites 2
	assert_contains "$(<"$probe/info")" "keeps the span's start" "pairs the span's end"
	assert_contains "$(<"$probe/program")" "keep the span's start" "take the span's start"

	# The end of the first, and the start of the second, are not seen.
	: >"$probe/log"
	tell begin 9
	put "$probe/enable" 0
	tell finish 9 begin 10
	put "$probe/enable" 1
	tell finish 10 begin 11 finish 11
	paired "$probe" 6 'start.id=11 id=11'

	put "$probe/args" start.time
	tell begin 0 finish 0
	IFS=' =' read -r time _ _ _ _ _ start _ duration <"$probe/log"
	assert_eq "$duration" $((10#${time/./} - 10#${start/./}))
}

test_numbers_match_by_value() {
	span finish/entry@narrow begin/entry 'id start.id' id=narrow
	span finish/entry@tiny begin/entry 'id start.id' id=tiny
	span finish/entry@wide begin/entry 'id start.id' wide=narrow
	span finish/entry@both begin/entry 'id start.id' 'id=tiny tid'
	"$PAIRS" begin -1 begin 263 finish 4294967295 finish -1 finish-in-thread 255 finish 263 finish 7
	paired finish/entry@narrow 3 'start.id=-1 id=-1' 'start.id=263 id=263'
	paired finish/entry@tiny 3 'start.id=-1 id=255' 'start.id=263 id=7'
	paired finish/entry@wide 4 'start.id=263 id=263'
	paired finish/entry@both 4 'start.id=263 id=7'
}

test_strings_match_by_content_and_unknown_ones_with_nothing() {
	local text commands=() ends=()
	span finish/entry begin/entry 'text start.text' text
	span finish/entry@comm begin/entry 'start.text' comm=text
	for text in a abcdefg abcdefgh abcdefghi pairs '4095*a' '4095*b' '4096*a' -; do
		commands+=(begin-text "$text")
		ends=(finish-text "$text" "${ends[@]}")
	done
	"$PAIRS" "${commands[@]}" finish-text ab finish-text abcdefgi "${ends[@]}"
	assert_lines "$(timeless finish/entry/log | tr -s .)" 'start.text=".b" text=".b"' 'start.text=".a" text=".a"' \
		"$(for text in pairs abcdefghi abcdefgh abcdefg a; do echo "start.text=\"$text\" text=\"$text\""; done)"
	assert has_value finish/entry/stats unpaired 6
	paired finish/entry@comm 12 'start.text="pairs"'
}

test_lines_markers_and_two_files() {
	local add=$MNT/bin$CALLS/add/entry
	span "finish/line/$(line_of pairs.c '/* finished */')" "begin/line/$(line_of pairs.c '/* begun */')" 'id start.id' id
	span sdt:work:done/entry sdt:work:taken/entry 'arg1 start.arg1' arg1
	span "$add" begin/entry 'a start.id start.comm' a=id
	assert_silent "$PAIRS" begin 1 begin 2 take 3 take 4 'done' 3 'done' 4 'done' 4 finish 2
	"$CALLS" add 3
	paired "finish/line/$(line_of pairs.c '/* finished */')" 0 'start.id=2 id=2'
	paired sdt:work:done/entry 1 'start.arg1=3 arg1=3' 'start.arg1=4 arg1=4'
	paired "$add" 1 'start.id=1 start.comm="pairs" a=1' 'start.id=2 start.comm="pairs" a=2'
	rmdir sdt:work:done/entry
	assert_lines "$("$PAIRS" take 1 'done' 1)" unheard unheard
}

test_one_hit_as_both_an_end_and_a_start() {
	span begin/entry begin/entry 'id start.id'
	span descend/return descend/return 'ret start.ret'
	span descend/return@inner descend/entry 'ret start.depth'
	span descend/return@each descend/entry 'ret start.depth' ret=depth
	span nothing/return nothing/entry
	span nothing/entry nothing/return
	span finish/entry '[bf]*[is][nh]/entry' 'id start.id'
	start_calls "$PAIRS"
	tell begin 1 begin 2 begin 3 finish 4 finish 5 descend 2 nothing 0 nothing 0
	paired begin/entry 1 'start.id=1 id=2' 'start.id=2 id=3'
	paired finish/entry 2 'start.id=3 id=4' 'start.id=4 id=5'
	paired descend/return 1 'start.ret=0 ret=1' 'start.ret=1 ret=2'
	paired descend/return@inner 4 'start.depth=0 ret=0'
	paired descend/return@each 0 'start.depth=0 ret=0' 'start.depth=1 ret=1' 'start.depth=2 ret=2'
	tallied nothing/return 2 0
	tallied nothing/entry 1 1
}

test_producers_and_consumers_on_two_cpus_lose_no_pair() {
	span finish/entry begin/entry 'wide:s64 start.narrow' id
	put finish/entry/filter 'wide == start.narrow && cpu != start.cpu && tid != start.tid'
	"$PAIRS" convey 8000
	tallied finish/entry 16000 0
}

# Which end gets which start is a race, but each hit is in one event or is counted.
test_two_cpus_on_one_key_use_no_start_twice() {
	local events ends=(finish 0 finish 0 finish 0 finish 0)
	span finish/entry begin/entry 'start.narrow start.text' id
	# The last ends remove all that is left.
	"$PAIRS" scramble 4000 "${ends[@]}" "${ends[@]}"
	events=$(value_of finish/entry/stats events)
	assert_eq $((2 * events + $(value_of finish/entry/stats unpaired))) 16008
	assert_eq "$(timeless finish/entry/log | grep -E '^start.narrow=([0-9]+) start.text="\1"$' | sort -u | wc -l)" "$events"
}

test_65536_spans_stay_open() {
	span finish/entry begin/entry id id
	put finish/entry/filter 'id == 0 || id == 65535'
	"$PAIRS" begin-many 65536 finish-many 65536
	paired finish/entry 0 id=0 id=65535
}

# So many starts leave no way empty.
test_starts_that_never_end_are_evicted_oldest_first() {
	local most
	span finish/entry begin/entry 'id start.text' id
	most=$(value_of finish/entry/info open_spans | cut -d' ' -f1)
	assert test "$most" -gt 3000
	"$PAIRS" begin-many 30000
	assert has_value finish/entry/stats unpaired $((30000 - most))
	"$PAIRS" finish 0 finish 29999 finish 29900
	paired finish/entry $((30001 - most)) 'start.text="" id='{29999,29900}
}

# The ends that wait for pages outlast those that find no scratch, one of which was the span's.
test_a_hit_without_scratch_voids_the_open_spans() {
	local program=$MNT/bin$FIXTURES/faulting asleep
	span "$program/greet/entry" "$program/main/entry" name comm
	if has_value "$MNT/status" page_faults yes &&
		printf '%s\n' 6.10 "$(uname -r)" | sort --version-sort --check=quiet; then
		asleep=$("$FIXTURES/faulting")
		assert has_value "$program/greet/entry/stats" missed 3
		tallied "$program/greet/entry" 0 $((asleep + 1))
	else
		"$FIXTURES/faulting" 1
		tallied "$program/greet/entry" 1 0
	fi
}

test_a_change_of_settings_shows_no_span_twice_and_counts_those_it_drops() {
	local probe=$PWD/finish/entry round worker finished shown
	span "$probe" begin/entry 'id start.id' id
	cd "$TMP" || return
	follow "$probe" out
	"$PAIRS" work-until stop >finished &
	worker=$!
	for round in 1 2 3 4; do
		wait_until eval "((\$(wc -l <out) > $(wc -l <out)))"
		put "$probe/filter" "id > -$round"
	done
	touch stop
	wait "$worker"
	finished=$(<finished)
	"$PAIRS" begin "$finished" finish "$finished"
	wait_until grep -q " id=$finished " out
	shown=$(timeless out | grep -E '^start.id=([0-9]+) id=\1$' | sort -u | wc -l)
	assert_eq "$shown" "$(wc -l <out)"
	assert test $((shown + $(value_of "$probe/stats" unpaired))) -gt "$finished"
}
