# docs/tools.md with the real programs, and the programs of contrib/tools.
# needs: tools
source "$CHECKOUT/tests/lib/calls.sh"
source "$CHECKOUT/tests/lib/examples.sh"

PATH=$CHECKOUT/contrib/tools:/usr/bin:$PATH:$FIXTURES/prometheus/usr/bin

fixtures() {
	build_calls
	build_shop
	fixture rsyslog unpack rsyslog
	fixture prometheus unpack prometheus
}

test_the_examples() {
	mount_shop
	block_of docs/tools.md python >watch.py
	check_examples docs/tools.md 6
}

# start_rsyslog NAME: with NAME.conf, as $!.
start_rsyslog() {
	mkdir -p "$1"
	echo "global(workDirectory=\"$TMP/$1\")" | cat - "$1.conf" >"$1/conf"
	"$FIXTURES/rsyslog/usr/sbin/rsyslogd" -n -iNONE -f "$TMP/$1/conf" \
		-M "$(echo "$FIXTURES"/rsyslog/usr/lib/*/rsyslog)" &
}

# start_collector: probes add(), and writes the manual's forward.conf for it.
start_collector() {
	mkdir "$ADD/entry"
	cat >collect.conf <<-END
		module(load="imtcp")
		input(type="imtcp" address="127.0.0.1" port="0" listenPortFileName="$TMP/port" ruleset="in")
		template(name="bare" type="string" string="%msg:2:\$%\n")
		ruleset(name="in") { action(type="omfile" file="$TMP/collected" template="bare") }
	END
	start_rsyslog collect
	wait_until test -s port
	block_of docs/tools.md rsyslog | sed "s,/probe/[^\"]*,$ADD/entry/log.json,
		s/collector.example/127.0.0.1/; s/514/$(<port)/" >forward.conf
}

test_rsyslog_forwards_each_event_once_also_over_a_restart() {
	local forwarder
	mount_calls
	start_collector
	"$CALLS" add 1000
	start_rsyslog forward
	forwarder=$!
	wait_until has_lines collected 1000
	"$CALLS" add 3000
	wait_until has_lines collected 4000
	kill "$forwarder"
	assert_exits "$forwarder" 0
	"$CALLS" add 1000
	start_rsyslog forward
	wait_until has_lines collected 5000
	assert_eq "$(<collected)" "$(<"$ADD/entry/log.json")"
}

test_rsyslog_forwards_a_notice_for_what_it_was_too_late_for() {
	mount_calls -o history=64K
	start_collector
	start_rsyslog forward
	"$CALLS" add 10
	wait_until has_lines collected 10
	kill -STOP $!
	"$CALLS" add 20000
	wait_until has_value "$ADD/entry/stats" events 20010
	kill -CONT $!
	wait_until grep -q '"a":19999,' collected
	"$CALLS" add-one -1
	wait_until grep -q '"a":-1,' collected
	assert grep -q '^{"lost":' collected
	assert_eq "$(jq -s 'map(.lost // 1) | add' collected)" 20011
}

test_state_survives_a_new_mount_and_a_rebuild() {
	local before folder=$MNT/bin$TMP/shop
	cp "$CHECKOUT/contrib/demo/shop.c" .
	"$CC" -O2 -g -o shop shop.c
	mount_probefs
	mkdir "$folder"/charge/{call@big,line/31,offset/0} "$folder"/{serve/entry,main/return}
	put "$folder/charge/call@big/args" 'price=cents item'
	put "$folder/charge/call@big/filter" $'price > 300\nitem ~ "c*"'
	put "$folder/charge/call@big/by" item
	put "$folder/serve/entry/stack" user
	put "$folder/serve/entry/enable" 0
	put "$folder/main/return/scope" "pid $$"
	put "$folder/charge/entry" 'price=cents'
	touch "$folder/serve/offset/0"
	before=$(probefs-state save "$MNT")
	probefs-state save "$MNT" saved
	unmount_probefs
	mount_probefs
	probefs-state restore "$MNT" saved
	probefs-state restore "$MNT" <saved
	assert_eq "$(probefs-state save "$MNT")" "$before"
	assert_eq "$(<"$folder/serve/entry/enable") $(<"$folder/serve/entry/stack")" '0 user'

	sed -i '1i int padding(int n) { return n * 3; }\n' shop.c
	"$CC" -O2 -g -o new shop.c
	mv new shop
	assert_eq "$(probefs-state save "$MNT" | jq -r '.probes[-1] | .form + " " + .build')" 'file unknown'
	# As after a reboot.
	sed -i "s/$(</proc/sys/kernel/random/boot_id)/earlier/" saved
	refute probefs-state restore "$MNT" saved 2>said
	assert_contains "$(<said)" 'line has moved to 33' 'offset/0: the code has changed' \
		"main/return: process $$ has ended"
	./shop
	assert_eq "$(tops "$folder/charge/call@big")" '2 "coffee"'
	assert_lines "$(head -n 2 "$folder/charge/entry" | fields)" price=640 price=250
	assert_eq "$(grep -c payment=CARD "$folder/charge/line/33/log")" 2
}

# Version 0.1.0's probefs-state wrote the file. Only what names that machine's program and shell is replaced.
test_state_of_the_last_release_is_restored_whole() {
	mount_shop
	# shellcheck disable=SC2154 # mount_shop sets them
	jq --arg shop "$shop" --arg build "$(sha256sum <"$shop" | cut -d' ' -f1)" --arg pid $$ \
		--arg process "$(</proc/sys/kernel/random/boot_id) $(sed 's/.*) //' /proc/$$/stat | cut -d' ' -f20)" '
		.probes[].path |= sub("/opt/shop"; $shop) | .probes[2].build = $build |
		.probes[4] |= (.settings.scope = "pid " + $pid | .processes = {($pid): $process})' \
		"$SOURCES/state-0.1.0.json" >saved
	assert_silent probefs-state restore "$MNT" saved
	# That release can read this again: there is no key that it lacks.
	assert_eq "$(probefs-state save "$MNT" | jq .)" "$(<saved)"
	"$shop"
	assert_eq "$(tops "$MNT/bin$shop/charge/call@big")" '2 "coffee"'
	assert_eq "$(grep -c payment=CARD "$MNT/bin$shop/charge/line/31/log")" 2
}

test_state_keeps_spans_and_sums() {
	local folder=$MNT/bin$TMP/shop
	cp "$CHECKOUT/contrib/demo/shop.c" .
	"$CC" -O2 -g -o shop shop.c
	mount_probefs
	mkdir "$folder"/charge/return@{line,offset,pid}
	put "$folder/charge/return@line/since" "$folder/charge/line/31"
	put "$folder/charge/return@line/args" 'price=start.cents ret'
	put "$folder/charge/return@line/match" 'tid comm'
	put "$folder/charge/return@line/filter" 'price > 0 && duration > 0'
	put "$folder/charge/return@line/by" start.comm
	put "$folder/charge/return@line/value" price
	put "$folder/charge/return@line/enable" summary
	put "$folder/charge/return@offset/since" "$folder/serve/offset/0"
	start_calls
	put "$folder/charge/return@pid/since" "pid/$PID/exe/add/entry"
	probefs-state save "$MNT" saved
	rm "$MNT"/probes/*
	assert_silent probefs-state restore "$MNT" saved
	assert_silent probefs-state restore "$MNT" saved
	assert_eq "$(probefs-state save "$MNT")" "$(<saved)"
	assert_eq "$(jq -r '.probes[0].settings | [.since, .match, .by, .value, .enable] | join("|")' saved)" \
		"bin$TMP/shop/charge/line/31|tid comm|start.comm|price|summary"
	assert_contains "$(jq '.probes |= [{path: .[1].path}]' saved | refute probefs-state restore "$MNT" 2>&1)" \
		'installed already, with other settings'

	sed -i '1i int padding(int n) { return n * 3; }\n' shop.c
	"$CC" -O2 -g -o new shop.c
	mv new shop
	stop_calls
	assert_eq "$(probefs-state save "$MNT" | jq -c '[.probes[:2][].start.build]')" '["unknown","unknown"]'
	rm "$MNT"/probes/*
	refute probefs-state restore "$MNT" saved 2>said
	assert_contains "$(<said)" 'line/31: the line has moved to 33' 'serve/offset/0x0: the code has changed' \
		"return@pid: process $PID has ended"
	assert_eq "$(readlink "$MNT"/probes/*)" "../bin$TMP/shop/charge/return@line"
	./shop
	assert_eq "$(tops "$folder/charge/return@line")" '570 shop'
	assert_silent cat "$folder/charge/return@line/log"
}

test_a_bad_state_installs_nothing() {
	local text message good
	mount_calls
	good="\"path\": \"bin$CALLS/add/entry\""
	while IFS='|' read -r text message; do
		assert_contains "$(refute probefs-state restore "$MNT" 2>&1 <<<"$text")" "$message"
		assert_silent ls "$MNT/probes"
	done <<-END
		|not a saved state
		[]|not a saved state
		{"probefs-state": 2, "probes": [{$good}]}|has version 2
		{"probefs-state": 1, "probes": [{$good}, {"path": "bin/../../tmp/entry"}]}|probe 2 needs a path
		{"probefs-state": 1, "probes": [{$good, "settings": {"log": ""}}]}|settings are strings named
		{"probefs-state": 1, "probes": [{$good, "settings": {"filter": "zz > 1"}}]}|filter: EINVAL
		{"probefs-state": 1, "probes": [{$good, "form": "file", "settings": {"args": "zz"}}]}|entry: EINVAL
		{"probefs-state": 1, "probes": [{$good, "form": "file", "settings": {"by": "a"}}]}|no setting but args
		{"probefs-state": 1, "probes": [{$good, "form": []}]}|form is "folder"
		{"probefs-state": 1, "probes": [{$good, "settings": {"since": "bin$CALLS/add/call"}}]}|since: E
		{"probefs-state": 1, "probes": [{$good, "settings": {"value": "zz"}}]}|value: EINVAL
		{"probefs-state": 1, "probes": [{"path": "timer/0hz/entry"}]}|not restored: timer/0hz/entry
		{"probefs-state": 1, "probes": [{$good, "start": {"source": "x"}}]}|start holds strings about since
	END
	assert_contains "$(refute probefs-state save "$TMP" 2>&1)" 'not mounted'
}

test_a_trace_nests_calls_and_marks_losses() {
	mount_calls
	mkdir "$BIN"/{descend/call,add/entry}
	probefs-trace "$MNT/events.json" >live &
	wait_until is_reading $!
	kill $!
	assert_exits $! 0
	assert_eq "$(jq -c .traceEvents live)" '[]'

	"$CALLS" descend 4 add 1
	cat "$BIN/descend/call/log.json" <(echo '{"lost":7}') "$ADD/entry/log.json" |
		probefs-trace >trace 2>said
	assert_contains "$(<said)" '7 events were lost'
	assert_eq "$(jq -r '[.traceEvents[] | .ph + ":" + .name] | join(" ")' trace)" \
		"M:process_name M:thread_name$(printf ' X:descend%.0s' 1 2 3 4) i:lost 7 i:add/entry"
	assert_eq "$(jq -c '[.traceEvents[] | select(.ph == "X")] |
		[(sort_by(.ts), sort_by(-.ts - .dur)) | map(.args.depth)]' trace)" '[[4,3,2,1],[4,3,2,1]]'
	assert_eq "$(jq '.traceEvents[].dur // empty | . * 1000 | round' trace)" \
		"$(jq .args.duration "$BIN/descend/call/log.json")"
	assert_eq "$(sed 's/"b":100/"b":null/' "$ADD/entry/log.json" | probefs-trace | jq -c 'keys, .traceEvents[-1].args')" \
		$'["traceEvents"]\n{"a":0,"b":"?"}'
	assert_eq "$(cat <(echo '{"lost":7}') "$ADD/entry/log.json" | probefs-trace --devtools 2>said |
		jq -r '[.traceEvents[] | select(.ph == "I" and .tid).name] | join(",")')" 'lost 7,add/entry'
	assert_contains "$(refute probefs-trace "$ADD/entry/log" 2>&1)" 'line 1 is not an event'
}

# timed POINT END DURATION TID [MEMBER]: an event of f() in JSON, with times in microseconds.
timed() {
	printf '{"time":1.%06d000,"comm":"t%s","tid":%s,%s"function":"f","point":"%s","args":{"duration":%s000}}\n' \
		"$2" "$4" "$4" "${5:+$5,}" "$1" "$3"
}

# slices: the slices of a trace, as `PROCESS/THREAD:NUMBER START-END`. NUMBER tells tracks apart.
slices() {
	jq -r '.traceEvents as $all | $all[] | select(.ph == "X") | . as $slice |
		def named(kind; id): [$all[] | select(.name == kind and .[id] == $slice[id])][-1].args.name;
		"\(named("process_name"; "pid"))/\(named("thread_name"; "tid")):\(.tid % 4194304)" +
		" \(.ts - 1e6)-\(.ts + .dur - 1e6)"'
}

test_a_trace_has_processes_and_keeps_overlapping_slices_apart() {
	{
		timed call 20 10 8 '"pid":7'
		timed call 30 25 8 '"pid":7'
		timed call 40 20 8 '"pid":7' # as a goroutine's can, it begins within the last and outlasts it
		timed call 50 10 7 '"pid":7'
		timed call 50 10 9
		timed entry 60 30 8 '"pid":7'
		timed entry 70 30 7 '"pid":7'
		timed entry 80 20 9
		timed entry 90 85 9
	} | probefs-trace >trace
	assert_lines "$(slices <trace)" 't7/t8:8 10-20' 't7/t8:8 5-30' 'f/call/f/call:1 20-40' 't7/t7:7 40-50' \
		't9/t9:9 40-50' 'f/entry/f/entry:'{'3 30-60','4 40-70','3 60-80','5 5-90'}
	assert_eq "$(jq -c '.traceEvents[-1].args' trace)" '{"ended in":"t9 9"}'

	mount_calls
	mkdir "$BIN"/{add/entry,greet/call}
	put "$ADD/entry/since" "$BIN/greet/entry"
	put "$ADD/entry/match" comm
	put "$ADD/entry/args" 'a name=start.name'
	"$CALLS" greet x thread 5
	cat "$BIN/greet/call/log.json" "$ADD/entry/log.json" | probefs-trace >trace
	assert_eq "$(jq -c '.traceEvents[] | select(.ph == "X") | [.name, .args.name, .args.a]' trace)" \
		$'["greet","x",null]\n["add/entry","x",5]'
	assert_eq "$(jq '.traceEvents[-1].dur * 1000 | round' trace)" "$(jq .args.duration "$ADD/entry/log.json")"
	assert_eq "$(jq 'first(.traceEvents[] | select(.ph == "X")).pid' trace)" "$(jq .pid "$ADD/entry/log.json")"
}

# series FAMILY PROBE: those lines of `exposition`, without the two.
series() {
	sed -n "s|^probefs_$1\\([a-z_]*\\){probe=\"bin$CALLS/$2\",\\?|\\1{|p" exposition
}

test_metrics_have_sums_and_a_histogram_for_each_key() {
	local long
	printf -v long %0300d 0
	mount_calls
	mkdir "$BIN"/{nap/call,nap/call@time,add/entry,add/entry@stack,greet/entry,greet/return}
	put "$BIN/nap/call/by" milliseconds
	put "$BIN/nap/call/value" ret
	put "$BIN/nap/call@time/by" result
	put "$ADD/entry/by" a
	put "$ADD/entry/value" b
	put "$ADD/entry/enable" summary
	put "$ADD/entry@stack/by" stack
	put "$ADD/entry@stack/value" a
	put "$BIN/greet/entry/args" 'name first=name[0]:u8'
	put "$BIN/greet/entry/by" name
	put "$BIN/greet/entry/value" first
	put "$BIN/greet/return/since" "$BIN/greet/entry"
	"$CALLS" fail 9 fail 1 nap 0 nap 3 add 120 greet $'a"} 1\n\\\e' greet $'b\xfe' greet $'b\xff' \
		greet "${long}1" greet "${long}2" greet-at 8
	probefs-metrics "$MNT" >exposition
	promtool check metrics <exposition
	assert_eq "$(sed 's/ [^ ]*$//' exposition | grep -v '^#' | sort | uniq -d | wc -l)" 0

	assert_lines "$(series value nap/call | sed -n '1,4p; 39,$p')" '_bucket{value="ret",le='{'"-1"} 2','"0"} 3'} \
		'_bucket{value="ret",le='{'"1"} 3','"3"} 4','"+Inf"} 4'} '_sum{value="ret"} -7' '_count{value="ret"} 4'
	assert_lines "$(series key_value nap/call | grep -e ^_sum -e '"-1"')" \
		'_bucket{value="ret",key_milliseconds="3",le="-1"} 0' '_sum{value="ret",key_milliseconds="3"} 3' \
		'_bucket{value="ret",key_milliseconds="0",le="-1"} 2' '_sum{value="ret",key_milliseconds="0"} -10'
	assert_lines "$(series key_events_total nap/call)" '{by="milliseconds",key='{'"3"} 1','"0"} 3'}
	assert_silent series call_duration nap/call

	assert_eq "$(series key_duration_seconds_sum nap/call@time | sed -n 's/^{key_result="3"} //p' | tr -d . | sed 's/^0*//')" \
		"$(jq 'select(.args.result == 3).args.duration' "$BIN/nap/call@time/log.json")"
	assert_eq "$(series span_duration_seconds_count greet/return)" '{} 6'
	assert_silent series call_duration greet/return

	assert_eq "$(series key_value_sum add/entry | grep -c '} 100$') $(series keys add/entry)" '100 {} 120'
	assert_eq "$(series value_sum add/entry@stack)" '{value="a"} 7140'
	assert_silent series key add/entry@stack

	assert_contains "$(series key_value_sum greet/entry)" 'key_name="a\"} 1\\n\\\\x1b"} 97' \
		$'key_name="b\xef\xbf\xbd"} 196'
	assert_eq "$(series key_value_sum greet/entry | grep -cE '"0{238}~[0-9a-f]{16}"} 48$')" 2
	assert_contains "$(series key_value_count greet/entry)" 'key_name="?"} 0'
	assert_eq "$(series value_count greet/entry)" '{value="first"} 5'
	assert_lines "$(series left_out_total greet/entry | grep -v ' 0$')" '{file="'{hist,summary}'",reason="unknown"} 1'
}

test_metrics_are_exact_and_keep_traced_text_in_its_label() {
	local bound count
	mount_calls
	mkdir "$BIN"/{greet/entry,nap/call,add/call}
	touch "$ADD/return"
	put "$BIN/greet/entry/by" name
	"$CALLS" greet $'a"} 1\n\\' nap 0 nap 5 nap 20
	probefs-metrics "$MNT" >exposition
	promtool check metrics <exposition
	assert_contains "$(<exposition)" 'key="\"a\\\"} 1\\n\\\\\""} 1' 'add/call",le="+Inf"} 0' 'nap/call",le="+Inf"} 3'
	assert_contains "$(<exposition)" 'add/return",state="on"} 1'
	sed -nE 's/.*nap\/call",le="([0-9.]+)"} /\1 /p' exposition >buckets
	assert_eq "$(wc -l <buckets)" 29
	fields "$BIN/nap/call/log" | sed 's/.*duration=//' >durations
	while read -r bound count; do
		assert_eq "$count" "$(awk -v bound="${bound/./}" '$1 <= bound + 0' durations | wc -l)"
	done <buckets
}
