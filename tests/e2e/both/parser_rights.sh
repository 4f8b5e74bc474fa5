# A parser may only read, and the daemon takes nothing that it says on trust.
source "$CHECKOUT/tests/lib/parsers.sh"

fixtures() {
	build_calls
	fixture parser_rights.so "$CC" -O0 -shared -fPIC parser_rights.c
	fixture contained "$CC" -O2 -g calls.c callees.c -Wl,--build-id=0xc0ffee00
	fixture contained.stripped "$CC" -O2 -g -s calls.c callees.c -Wl,--build-id=0xc0ffee00
}

mount_taken_over() {
	TRACEFS=$TRACEFS LD_PRELOAD=$FIXTURES/parser_rights.so "$PROBEFS" -o "cachedir=$TMP/cache,buffer=64K" "$MNT"
	watch_mount
	HERE=$MNT/bin$TMP
}

# has_rights PID CAPABILITIES
has_rights() {
	local status
	status=$(<"/proc/$1/status")
	[[ $status == *$'CapPrm:\t'"$2"$'\nCapEff:\t'"$2"*$'NoNewPrivs:\t1\nSeccomp:\t2'* ]]
}

has_no_new_privileges() {
	[[ $(<"/proc/$1/status") == *$'NoNewPrivs:\t1'* ]]
}

# holdings PID: its descriptors and mappings.
holdings() {
	ls -l "/proc/$1/fd" 2>&1 || true
	cat "/proc/$1/maps"
}

only_reads() {
	: >report
	cp "$CALLS" "$1"
	assert test -d "$HERE/$1/add"
	assert_lines "$(<report)" 'can read' \
		'cannot '{write,empty,create,truncate,chmod,link,unlink,lease,trace} \
		'cannot '{fork,signal,'signal a thread','make a socket','read the daemon',exec}
	assert_eq "$(<roots)" intact
}

test_a_parser_and_its_successor_can_only_read() {
	local all number
	echo intact >roots
	mkdir -m 700 private
	install -m 600 roots private/file
	chown -R 1234 private
	mount_taken_over

	# CAP_DAC_READ_SEARCH; and CAP_SYSLOG for the two that read the kernel's addresses.
	read -ra all <<<"$(parsers)"
	for number in 0 1 2 3 4 5; do
		wait_until has_rights "${all[number]}" "0000000$((number < 2 ? 4 : 0))00000004"
	done
	only_reads tries
	kill_parsers KILL
	only_reads tries-again

	# The daemon keeps the index for it.
	mkdir "$HERE/tries/add/entry"
	./tries add-one 7
	assert_eq "$(fields "$HERE/tries/add/entry/log")" 'a=7 b=100'
	assert_eq "$(stat -c %a cache cache/*.index)" $'700\n600'

	# A successor begins as a copy of a daemon that has probes.
	assert_contains "$(holdings "$DAEMON")" bpf-prog bpf-map perf_event
	kill_parsers KILL
	only_reads tries-beside-a-probe
	for number in $(parsers); do
		! has_exited "$number" || continue
		wait_until has_no_new_privileges "$number"
		assert_lacks "$(assert holdings "$number")" bpf- perf_event
	done
}

test_a_false_answer_or_errand_is_refused() {
	cp "$CALLS" lies
	cp "$CALLS" plants
	mount_taken_over
	assert_refused EIO ls "$HERE/lies"
	assert_contains "$REFUSAL" 'the parser gave an answer that makes no sense' "$TMP/lies"
	assert_refused EIO mkdir "$HERE/lies/add/entry"
	assert has_no_events
	assert_refused EIO ls "$HERE/plants"
	assert_contains "$REFUSAL" 'makes no sense'
	refute test -e 0-0.index
	mkdir "$MNT/bin$CALLS/add/entry"
}

test_debug_and_source_files_are_read_in_another_users_container() {
	mkdir -p inside/.build-id/c0
	cp "$FIXTURES/contained" inside/.build-id/c0/ffee00.debug
	cp "$FIXTURES/contained.stripped" program
	sed 's|$| // in there|' "$SOURCES/callees.c" >callees.c
	chmod 755 .
	# shellcheck disable=SC2016 # for the inner shell
	start_calls unshare -m sh -c 'mount --bind inside /usr/lib/debug && mount --bind callees.c "$1/callees.c" &&
		exec setpriv --reuid 1234 ./program' - "$SOURCES"
	mount_probefs
	assert_contains "$(<"$MNT/pid/$PID/exe/add/info")" "/proc/$PID/root/usr/lib/debug/"
	assert_contains "$(<"$MNT/pid/$PID/exe/add/lines")" '// in there'
}
