# Spans that begin or end in the kernel.
source "$CHECKOUT/tests/lib/pairs.sh"
source "$CHECKOUT/tests/lib/spellings.sh"

fixtures() {
	build_pairs
}

setup() {
	hide_debug_files
	mount_probefs
	cd "$MNT" || return
	PROGRAM=bin$PAIRS
}

test_tracepoints_kprobes_and_uprobes_pair_with_each_other_and_themselves() {
	local enter=tracepoint/syscalls/sys_enter_fchdir/entry exit=tracepoint/syscalls/sys_exit_fchdir/entry
	local fchdir=kernel/${SYSCALL}_fchdir probe
	span "$exit" "$enter" 'start.fd:s32 result=ret:s64'
	span "$enter" "$enter"
	span "$PROGRAM/finish/entry" "$fchdir/entry" 'start.fd:s32 id' id=fd
	span "$fchdir/entry" "$PROGRAM/begin/entry"
	span "$fchdir/entry@own" "$fchdir/entry"
	span "$fchdir/return" "$fchdir/return"
	"$PAIRS" begin 5 pin 0 fchdir 100 pin 1 fchdir 101 finish 100
	paired "$exit" 0 start.fd={100,101}' result=-9'
	paired "$PROGRAM/finish/entry" 0 'start.fd=100 id=100'
	for probe in "$enter" "$fchdir"/{entry,entry@own,return}; do
		tallied "$probe" 1 1
	done
}

# A thread's last switch has the state 16 or 32.
test_a_reused_id_and_the_idle_threads_make_no_false_pair() {
	local switch=tracepoint/sched/sched_switch/entry id
	span "$PROGRAM/finish/entry" "$PROGRAM/begin/entry"
	span "$switch" "$switch" 'next_comm start.prev_state' next_pid=prev_pid
	put "$switch/filter" 'start.prev_state & 48 || (next_pid == 0 && cpu != start.cpu) || (next_comm == "pairs" && duration > 500000000 && start.prev_state == 1)'
	id=$(readlink /proc/self)
	"$PAIRS" begin-as "$id" nap 20 finish-as "$id" pin 0 nap 5 pin 1 nap 600
	tallied "$PROGRAM/finish/entry" 0 1
	assert_eq "$(timeless "$switch/log" | sort -u)" 'start.prev_state=1 next_comm="pairs"'
}

# The fault that another program's read causes is a start whose own program the kernel skips.
test_a_skipped_hit_of_a_tracepoint_voids_the_open_span() { # needs: x86
	local end=$PROGRAM/finish/entry reader=kernel/${SYSCALL}_readlinkat/entry
	start_calls "$PAIRS"
	tell fault 0 offer 0 finish 0
	mkdir "$reader"
	put "$reader/args" buf:string
	span "$end" tracepoint/exceptions/page_fault_kernel/entry
	put "$end/scope" "pid $PID"
	tell fault 0 finish 1 fault 0 offer 0 finish 2 fault 0 finish 3
	assert_lines "$(grep -v '^#' "$end/log" | fields | cut -d' ' -f1)" id=1 id=3
	assert test "$(value_of "$end/stats" missed)" -gt 0
}
