# docs/tools.md with the real programs, and the programs of contrib/tools.
# needs: tools
source "$CHECKOUT/tests/lib/calls.sh"
source "$CHECKOUT/tests/lib/examples.sh"

PATH=$CHECKOUT/contrib/tools:/usr/bin:$PATH:$FIXTURES/prometheus/usr/bin

# unpack PACKAGE: installing it would start its service.
unpack() {
	mkdir "$OUT.part" 2>/dev/null || rm -rf "${OUT:?}.part"/*
	(cd "$OUT.part" && apt-get -qq -o APT::Sandbox::User=root download "$1" && dpkg-deb -x ./*.deb .)
	mv "$OUT.part" "$OUT"
}

fixtures() {
	build_calls
	build_shop
	fixture rsyslog unpack rsyslog
	fixture prometheus unpack prometheus
}

test_the_examples() {
	mount_shop
	block_of docs/tools.md python >watch.py
	check_examples docs/tools.md 5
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
	assert_contains "$(refute probefs-trace "$ADD/entry/log" 2>&1)" 'line 1 is not an event'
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
