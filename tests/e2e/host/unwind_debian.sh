# Debian's stripped programs, which have no frame pointers: each stack beside gdb's of the same call.
# needs: x86 tools
source "$CHECKOUT/tests/lib/unwound.sh"

copy_files() {
	mkdir "$OUT"
	cp -L "$@" "$OUT"
}

fixtures() {
	fixture debian/python copy_files /usr/bin/python3 /lib/x86_64-linux-gnu/libc.so.6
	fixture debian/redis unpack redis-tools
}

setup() {
	hide_debug_files
	mount_probefs
}

# check_with_gdb PROBE GDB_ARGUMENT...
check_with_gdb() {
	local same calls
	with_user_stack "$1"
	PROBE=$1 DEBUGINFOD_URLS='' gdb -batch -nx -iex 'set startup-with-shell off' \
		-x "$CHECKOUT/tests/lib/backtraces.py" "${@:2}" >printed 2>&1
	tail printed
	read -r same calls < <(tail -n 1 printed)
	assert test "$calls" -ge 1000
	assert_eq "$same" "$calls"
	assert_lacks "$(<"$1/log")" '[truncated]'
}

test_python() {
	local copies=$FIXTURES/debian/python
	echo 'import json, threading
threading.Thread(target=lambda: [json.dumps([0] * n) for n in range(100)]).start()' >work.py
	check_with_gdb "$MNT/bin$copies/libc.so.6/malloc/entry" -iex "set environment LD_LIBRARY_PATH $copies" \
		--args "$copies/python3" -I work.py
}

keep_busy() {
	wait_until test -S socket
	"$1/redis-benchmark" -s socket -n 10 -c 2 -q >/dev/null
	"$1/redis-cli" -s socket eval "return redis.call('lrange', 'mylist', 0, 9)" 0 >/dev/null
	"$1/redis-cli" -s socket flushall async >/dev/null
	"$1/redis-cli" -s socket shutdown
}

# One file is the server and its checkers, and goes by the name that it is run with.
test_redis() {
	local bin=$FIXTURES/debian/redis/usr/bin
	cp "$bin/redis-check-rdb" redis-server
	keep_busy "$bin" &
	check_with_gdb "$MNT/bin$PWD/redis-server/zfree/entry" \
		--args ./redis-server --port 0 --unixsocket socket
}
