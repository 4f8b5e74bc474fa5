# Markers' semaphores where segments share a page, so that the kernel alone would miscount them.
# needs: tools

source "$CHECKOUT/tests/lib/calls.sh"
source "$CHECKOUT/tests/lib/safety.sh"

SHOPS=$FIXTURES/markers
LATE='got its semaphores N ms late; markers may have been missed'

fixtures() {
	local linker
	for linker in bfd lld mold; do
		fixture "markers/$linker" "$CC" -O2 "-fuse-ld=$linker" markers/{shop,guarded}.c
	done
	fixture markers/norelro "$CC" -O2 -fuse-ld=lld -Wl,-z,norelro markers/{shop,guarded}.c
	fixture markers/copied "$CC" -O2 -fuse-ld=lld -DCOPIED=65536 markers/{shop,guarded}.c
	fixture markers/bare "$CC" -O2 markers/shop.c
	fixture markers/libsmall.so "$CC" -O2 -fuse-ld=mold -shared -fPIC markers/guarded.c
	fixture markers/liblarge.so "$CC" -O2 -fuse-ld=lld -shared -fPIC -DLARGE_RELRO markers/guarded.c
}

setup() {
	mount_probefs
}

# probe_sale FILE: leaves the probe's folder in $SALE.
probe_sale() {
	SALE=$MNT/bin$SHOPS/$1/sdt:shop:sale/entry
	mkdir "$SALE"
}

has_raised() {
	tell raised -
	[[ $REPLY == "$1" ]]
}

# The notices, without the delays.
gaps() {
	sed -En 's/[0-9]+ ms/N ms/; s/^# notice gap: //p' "$SALE/log"
}

has_gaps() {
	[[ $(gaps | wc -l) == "$1" ]]
}

sales() {
	grep -v '^#' "$SALE/log" | fields | paste -sd' '
}

# has_own_code FILE: the process's first two mappings of it hold no breakpoint.
has_own_code() {
	local range offset
	while read -r range _ offset _; do
		local start=$((0x${range%-*})) end=$((0x${range#*-}))
		cmp -n $((end - start)) -i "$start:0x$offset" "/proc/$PID/mem" "$SHOPS/$1" || return
	done < <(grep -m2 -F "$SHOPS/$1" "/proc/$PID/maps")
}

test_a_later_process_gets_its_semaphore_and_gives_it_back() {
	local build
	for build in lld mold norelro copied; do
		probe_sale "$build"
		start_calls "$SHOPS/$build"
		wait_until has_raised sale
		wait_until has_gaps 1
		tell sell 7
		assert_eq "$(sales)" 'arg1=7 arg1=-7'
		assert_eq "$(gaps)" "process $PID $LATE"
		rmdir "$SALE"
		assert has_raised none
		assert has_own_code "$build"
		stop_calls
	done
}

test_there_is_no_gap_in_a_running_process_or_a_plain_layout() {
	probe_sale bfd
	start_calls "$SHOPS/bfd"
	tell sell 1
	assert_eq "$(fields "$SALE/log" | paste -sd' ')" 'arg1=1 arg1=-1'
	# Only the probe's own, and none to watch for new processes.
	assert_eq "$(find "/proc/$DAEMON/fd" -lname '*perf_event*' | wc -l)" 1
	stop_calls

	start_calls "$SHOPS/lld"
	probe_sale lld
	tell sell 2 fork - sell 3
	kill "$REPLY"
	assert_eq "$(fields "$SALE/log" | paste -sd' ')" 'arg1=2 arg1=-2 arg1=3 arg1=-3'
	stop_calls
}

test_semaphores_follow_settings_and_other_probes() {
	probe_sale lld
	start_calls "$SHOPS/lld"
	wait_until has_raised sale
	mkdir "$MNT/bin$SHOPS/lld/sdt:shop:*/entry"
	assert has_raised both
	rmdir "$MNT/bin$SHOPS/lld/sdt:shop:*/entry"
	assert has_raised sale
	echo 'arg1 > 0' >"$SALE/filter"
	tell sell 4
	assert_eq "$(sales)" arg1=4
	echo 0 >"$SALE/enable"
	assert has_raised none
	echo 1 >"$SALE/enable"
	assert has_raised sale

	sleep infinity &
	echo "pid $!" >"$SALE/scope"
	assert has_raised none
	stop_calls
	echo "pid $BASHPID" >"$SALE/scope"
	start_calls "$SHOPS/lld"
	wait_until has_raised sale
	unmount_probefs
	assert has_raised none
	assert has_own_code lld
}

test_a_process_keeps_its_semaphore_through_exec_fork_and_threads() {
	probe_sale lld
	start_calls "$SHOPS/lld"
	wait_until has_gaps 1
	tell exec -
	wait_until has_gaps 2
	tell sell 1 fork -
	local parent=$PID
	PID=$REPLY

	tell leave - sell 2
	assert_eq "$(sales)" 'arg1=1 arg1=-1 arg1=2 arg1=-2'
	echo 'arg1 > 0' >"$SALE/filter"
	tell sell 3
	assert_eq "$(sales)" arg1=3
	rmdir "$SALE"
	assert has_raised none
	kill "$PID"
	PID=$parent
	assert has_own_code lld
}

test_a_library_gets_its_semaphore_each_time_it_is_loaded() {
	start_calls "$SHOPS/bare"
	probe_sale libsmall.so
	tell load "$SHOPS/libsmall.so"
	wait_until has_raised sale
	rmdir "$SALE"
	assert has_raised none
	assert has_own_code libsmall.so

	local round
	probe_sale liblarge.so
	for round in 1 2 3; do
		tell unload - load "$SHOPS/liblarge.so"
		wait_until has_gaps "$round"
		tell sell "$round"
	done
	assert_eq "$(sales)" 'arg1=1 arg1=-1 arg1=2 arg1=-2 arg1=3 arg1=-3'
	rmdir "$SALE"
	assert has_raised none
}

test_a_process_that_was_too_quick_leaves_a_notice() {
	probe_sale mold
	kill -STOP "$DAEMON"
	"$SHOPS/mold" at-once &
	wait $!
	kill -CONT "$DAEMON"
	wait_until has_gaps 1
	assert_eq "$(gaps)" \
		"process $! ended, or unloaded the file, before it got its semaphores; markers may have been missed"
}

test_a_writer_of_the_file_finds_no_breakpoint_left() {
	cp "$SHOPS/libsmall.so" .
	start_calls "$SHOPS/bare"
	tell load "$TMP/libsmall.so"
	mkdir "$MNT/bin$TMP/libsmall.so/sdt:shop:sale/entry"
	assert has_raised sale
	: >>libsmall.so
	assert has_raised none
}

test_the_kernel_lowers_them_when_all_of_probefs_is_killed() { # needs: quiet
	probe_sale lld
	start_calls "$SHOPS/lld"
	wait_until has_gaps 1
	assert has_raised sale
	local supervisor
	supervisor=$(supervisor_of "$DAEMON")
	kill -KILL "$supervisor" "$DAEMON"
	wait_for_daemon
	wait_until has_ended "$supervisor"
	assert has_raised none
	"$PROBEFS" "$MNT"
	watch_mount
	assert has_own_code lld
}
