# For the tests of the processes that parse other people's files.

source "$CHECKOUT/tests/lib/safety.sh"

parsers() {
	value_of "$MNT/status" parsers
}

# kill_parsers SIGNAL: returns once they are all dead.
kill_parsers() {
	local parser
	for parser in $(parsers); do
		kill "-$1" "$parser"
		wait_until has_exited "$parser"
	done
}

# spoil FILE START SIZE COUNT: overwrites COUNT places in that stretch, as $RANDOM says.
spoil() {
	local hole bytes place
	for ((hole = 0; hole < $4; hole++)); do
		printf -v bytes '\\x%x' $((RANDOM % 256)) $((RANDOM % 2 * 255)) $((RANDOM % 256))
		place=$(($2 + (RANDOM * 32768 + RANDOM) % $3))
		printf '%b' "$bytes" | dd of="$1" bs=1 seek="$place" conv=notrunc status=none
	done
}
