# What an event looks like, as text and as JSON.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

setup() {
	mount_calls
}

test_columns() {
	local said before after pid cpu time rest
	mkdir "$ADD/entry"
	said=$("$CALLS" pin 1 print pid print clock add 1 print clock)
	read -r pid cpu before after <<<"${said//$'\n'/ }"
	IFS=' ' read -r time rest <"$ADD/entry/log"
	assert_eq "$(<"$ADD/entry/log")" "$time $cpu calls $pid add/entry a=0 b=100"
	assert_match "$time" '^[0-9]+\.[0-9]{9}$'
	assert test "${before/./}" -le "${time/./}"
	assert test "${time/./}" -le "${after/./}"
}

test_comm_is_escaped_and_is_the_name_at_the_time() {
	mkdir "$ADD/entry"
	"$CALLS" add 1 name $'a b/%\n\e' add 1
	assert_lines "$(cut -d' ' -f3 "$ADD/entry/log")" calls 'a%20b%2F%25%0A%1B'
	assert_lines "$(jq -c .comm "$ADD/entry/log.json")" '"calls"' '"a b/%\n\u001b"'
}

test_a_glob_shows_the_same_values_from_fewer_events() {
	local glob=$BIN/'[akrs]*'/entry
	mkdir "$BIN"/{add,kinds,store,apply,reserved}/entry "$glob"
	"$CALLS" kinds 1 add-one -7
	assert_eq "$(events "$glob/log" | grep -E '^(add|kinds|store|apply|reserved)/')" \
		"$(sort -n "$BIN"/{add,kinds,store,apply,reserved}/entry/log | events)"
	assert_contains "$(<"$glob/log")" 'tiny=-128 ' 'a=-7 b=100'
	assert_lacks "$(assert grep -A 1 '^site add+' "$glob/info")" :s32
}

test_values_follow_their_types() {
	mkdir "$BIN"/{kinds,store,apply,reserved}/entry
	"$CALLS" kinds 1
	assert_lines "$(fields "$BIN/kinds/entry/log")" \
		'tiny=-128 negative=-9223372036854775808 huge=18446744073709551615 flag=true colour=BLUE pointer=0xabc0' \
		'tiny=127 negative=1 huge=0 flag=false colour=RED pointer=0x0'
	assert_eq "$(fields "$BIN/store/entry/log")" 'data=0x1000 size=5 scratch=0x2000'
	assert_eq "$(fields "$BIN/apply/entry/log")" 'operation=add weight=?'
	assert_eq "$(fields "$BIN/reserved/entry/log")" 'cpu_=1 ret_=2 time_=3'
}

test_strings_are_quoted_and_escaped() {
	mkdir "$BIN/greet/entry"
	"$CALLS" greet 'two words' greet '' greet $'"\\\n\t' greet 'naïve' greet-at 0 greet-at 8
	assert_lines "$(fields "$BIN/greet/entry/log")" \
		'name="two words"' 'name=""' 'name="\"\\\n\t"' 'name="naïve"' 'name=?' 'name=?'
	assert_lines "$(jq -c .args.name "$BIN/greet/entry/log.json")" \
		'"two words"' '""' '"\"\\\n\t"' '"naïve"' null null
}

test_traced_text_cannot_drive_a_terminal() {
	local text=$'\e[2J\r\xff\x7f\xc2\x9b!' shown
	mkdir "$BIN/greet/entry"
	"$CALLS" greet "$text"
	shown=$(fields "$BIN/greet/entry/log")
	assert_match "$shown" '^name="[ -~]*"$'
	shown=${shown#name=\"}
	assert_eq "${shown@E}" "$text\""
	assert_match "$(<"$BIN/greet/entry/log.json")" '^[ -~]*(�[ -~]*)?$'
	assert_eq "$(jq '.args.name | startswith("\u001b[2J\r")' "$BIN/greet/entry/log.json")" true
}

test_json_is_the_same_event() {
	local time cpu tid wall before after
	mkdir "$BIN/store/entry"
	before=$EPOCHSECONDS
	"$CALLS" kinds 1
	after=$EPOCHSECONDS
	read -r time cpu _ tid _ <"$BIN/store/entry/log"
	wall=$(jq -r .wall "$BIN/store/entry/log.json")
	assert_eq "$(<"$BIN/store/entry/log.json")" "$(
		printf '{"time":%s,"wall":"%s","cpu":%s,"comm":"calls","tid":%s,' "$time" "$wall" "$cpu" "$tid"
		printf '"pid":%s,' "$tid"
		printf '"function":"store","point":"entry","args":{"data":"0x1000","size":5,"scratch":"0x2000"}}'
	)"
	assert_match "$wall" "^[0-9-]{10}T[0-9:]{8}\.[0-9]{9}Z$"
	wall=$(date -d "$wall" +%s)
	assert test "$before" -le "$wall" -a "$wall" -le $((after + 1))
	assert_eq "$(head -n 1 "$BIN/store/entry/events.json")" "$(<"$BIN/store/entry/log.json")"
}

test_json_keeps_types() {
	mkdir "$BIN/kinds/entry"
	"$CALLS" kinds 1
	assert_contains "$(<"$BIN/kinds/entry/log.json")" \
		'{"tiny":-128,"negative":-9223372036854775808,"huge":18446744073709551615,"flag":true,"colour":"BLUE","pointer":"0xabc0"}'
}

test_events_of_several_cpus_come_in_time_order() {
	mkdir "$ADD/entry"
	follow "$ADD/entry" out
	"$CALLS" hop 3000
	rmdir "$ADD/entry"
	wait $!
	assert_eq "$(account out)" '3000 0'
	assert_eq "$(cut -d' ' -f2 out | uniq | wc -l)" 3000
	assert sort -c -s -n -k1,1 out
}

# Each probe is in a function's folder of its own, or the kernel would take the removals in turn.
test_the_root_merges_all_in_time_order_while_probes_go_together() {
	local copy reader number others=()
	for copy in 1 2 3; do
		cp "$CALLS" "copy$copy"
		mkdir "$MNT/bin$TMP/copy$copy/add/entry"
	done
	cat "$MNT/events" >out &
	reader=$!
	wait_until has_value "$MNT/status" readers 1
	for copy in 1 2 3; do
		{
			"./copy$copy" add 2000
			rmdir "$MNT/bin$TMP/copy$copy/add/entry"
		} &
		others+=($!)
	done
	for copy in "${others[@]}"; do
		wait "$copy"
	done
	wait_until has_lines out 6000
	kill "$reader"
	assert sort -c -s -n -k1,1 out
	for number in 1 2 3; do
		sed -n "s/ probe=$number\$//p" out >own
		assert_eq "$(account own)" '2000 0'
	done
}
