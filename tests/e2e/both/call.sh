# Pairing each return with its own entry, however the call goes.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	fixture flow-throw "${CC/gcc/g++}" -O2 -g flow_throw.cc
	fixture flow-goroutines build_goroutines flow_goroutines.go
}

build_goroutines() {
	GOCACHE=$FIXTURES/go-cache go build -o "$OUT" "$1"
}

test_calls_pair_through_recursion_migration_longjmp_and_thread_exit() {
	mount_calls
	mkdir "$BIN"/{descend,migrate,leap,quit,nap}/call
	echo round >"$BIN/leap/call/args"
	"$CALLS" descend 3 naps 8 leap 5 quit 5 migrate 4
	assert_lines "$(timeless "$BIN/descend/call/log")" 'depth=1 ret=10' 'depth=2 ret=20' 'depth=3 ret=30'
	assert_lines "$(timeless "$BIN/migrate/call/log")" \
		'round=0 ret=0' 'round=1 ret=10' 'round=2 ret=20' 'round=3 ret=30'
	assert_lines "$(timeless "$BIN/leap/call/log")" 'round=0 ret=0' 'round=2 ret=20' 'round=4 ret=40'
	assert_lines "$(timeless "$BIN/quit/call/log")" 'round=0 ret=0' 'round=2 ret=20' 'round=4 ret=40'
	assert_eq "$(timeless "$BIN/nap/call/log" | sort)" \
		"$(printf 'milliseconds=20 result=%s ret=%s\n' 0 0 1 1 2 2 3 3 4 4 5 5 6 6 7 7)"
	assert_eq "$(value_of "$BIN/leap/call/stats" unpaired)" 2
	assert_eq "$(value_of "$BIN/descend/call/stats" unpaired)" 0
	assert test "$(value_of "$BIN/nap/call/hist" min)" -ge 20000000
}

test_calls_pair_through_exceptions_and_goroutines() {
	mount_probefs
	local attempt=$MNT/bin$FIXTURES/flow-throw/attempt/call
	local work=$MNT/bin$FIXTURES/flow-goroutines/main.work/call round
	local span=${work%call}return
	mkdir "$attempt" "$work" "$span"
	echo "${work%call}entry" >"$span/since"
	echo start.round ret >"$span/args"
	assert_eq "$("$FIXTURES/flow-throw")" 2
	assert_lines "$(timeless "$attempt/log")" 'round=0 ret=0' 'round=2 ret=20' 'round=4 ret=40'
	assert_eq "$("$FIXTURES/flow-goroutines")" '12250 true'
	assert_eq "$(timeless "$work/log" | sort -V)" "$(
		for round in {0..49}; do echo "round=$round ret=$((round * 10))"; done
	)"
	assert_eq "$(timeless "$span/log" | sed 's/^start\.//' | sort)" "$(timeless "$work/log" | sort)"
}

test_a_loss_never_makes_a_wrong_pair() {
	mount_calls -o buffer=16K
	local probe=$BIN/descend/call round size
	mkdir "$probe"
	follow "$probe" out
	local reader=$!
	start_calls
	tell pin 0
	for round in {1..4}; do
		kill -STOP "$DAEMON"
		# A ring has at least three pages, however large those are.
		for ((size = 0; size < $(getconf PAGESIZE); size += 4096)); do
			tell descend 60 descend 60 descend 60 descend 60 descend 60
		done
		tell descend $((50 + round))
		kill -CONT "$DAEMON"
		cat "$probe/log" >/dev/null
		tell descend 2
	done
	rmdir "$probe"
	wait_until has_exited "$reader"
	assert_contains "$(<out)" '# lost '
	timeless out >shown
	assert_silent sed -E '/^depth=([0-9]+) ret=\10$|^# /d' shown
	assert_lines "$(tail -n 2 out | timeless)" 'depth=1 ret=10' 'depth=2 ret=20'
}
