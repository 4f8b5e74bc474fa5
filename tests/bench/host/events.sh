# The cost of an event, with an integer and a string, on a uprobe.
# timeout: 1800
source "$CHECKOUT/tests/bench/lib.sh"

GROUP=bench_$$
INSTANCE=$TRACEFS/instances/$GROUP

fixtures() {
	build_hot
	fixture bench_hot_push "$CC" -O0 -g -fcf-protection=none bench_hot.c
}

bytes_read() {
	value_of "/proc/$1/io" rchar:
}

# flood NAME FILE READERS HITS: with default settings. A reader's losses show as bytes not read.
flood() {
	local readers=() reader daemon cats=0 size missing=0 before=()
	mkdir "$WORK/entry"
	for ((reader = 0; reader < $3; reader++)); do
		follow "$WORK/entry" /dev/null "$2"
		wait_until is_reading $!
		readers[$!]=$(cpu_ns $!) before[$!]=$(bytes_read $!)
	done
	daemon=$(daemon_ns)
	sample "$1_call" "$("$HOT" flood "$4")"
	size=$(stat -Lc %s "$WORK/entry/$2")
	sleep 0.3 # part of the measurement: whatever the daemon still does after the flood is counted
	daemon=$(($(daemon_ns) - daemon))
	for reader in "${!readers[@]}"; do
		cats=$((cats + $(cpu_ns "$reader") - readers[reader]))
		missing=$((missing + size + before[reader] - $(bytes_read "$reader")))
	done
	sample "$1_daemon" "$daemon / $4"
	sample "$1_cpu" "($daemon + $cats) / $4"
	sample "$1_heap" "$(heap_kb) / 1024"
	sample "$1_lost" "100 * ($(value_of "$WORK/entry/stats" lost) / $4 + $missing / $size / $3)"
	rmdir "$WORK/entry"
	wait
}

# define_by_hand DEFINITION
define_by_hand() {
	perf probe --quiet -x "$HOT" --add "$GROUP:work=$1"
	mkdir "$INSTANCE"
	trap undefine_by_hand EXIT
}

undefine_by_hand() {
	rmdir "$INSTANCE"
	perf probe --quiet --del "$GROUP:work"
}

is_drained() {
	! grep -q '^entries: [1-9]' "$INSTANCE"/per_cpu/*/stats
}

ring_and_trace_pipe() {
	local lost
	echo 1 >"$INSTANCE/events/$GROUP/work/enable"
	sample ring_call "$("$HOT" flood "$HITS")"
	: >"$INSTANCE/trace"
	cat "$INSTANCE/trace_pipe" >/dev/null &
	sample pipe_call "$("$HOT" flood "$HITS")"
	wait_until is_drained
	lost=$(awk '/^overrun:/ { sum += $2 } END { print sum }' "$INSTANCE"/per_cpu/*/stats)
	sample pipe_cpu "$(cpu_ns $!) / ($HITS - $lost)"
	sample pipe_lost "100 * $lost / $HITS"
	kill $!
	wait $! || true
	echo 0 >"$INSTANCE/events/$GROUP/work/enable"
}

perf_record_and_script() {
	local TIMEFORMAT='%U + %S' seconds events
	sample perf_call "$(perf record --quiet --no-buildid -o perf.data -e "$GROUP:work" -- "$HOT" flood "$HITS")"
	seconds=$({ time perf script -i perf.data >/dev/null 2>&1; } 2>&1)
	events=$(perf report -i perf.data --stats 2>/dev/null | awk '/SAMPLE events/ { print $3; exit }')
	sample perf_cpu "($seconds) * 1e9 / $events"
	sample perf_lost "100 * ($HITS - $events) / $HITS"
	rm perf.data
}

# with_bpftrace NAME PROGRAM: leaves what it printed in `printed`.
with_bpftrace() {
	bpftrace -e "$2" -c "$HOT flood $HITS" >printed 2>/dev/null
	sample "$1_call" "$(grep -aE '^[0-9]+\.[0-9]$' printed)"
}

one_of_each() {
	flood text events 1 "$HITS"
	ring_and_trace_pipe
	flood json events.json 1 "$HITS"
	perf_record_and_script
	flood ten events 10 "$HITS"
	with_bpftrace bpftrace "uprobe:$HOT:work { printf(\"%d %s\\n\", arg0, str(arg1)); }"
	sample bpftrace_lost "100 * ($HITS - $(grep -ac ' /var/log' printed)) / $HITS"
}

test_events() {
	mount_hot
	define_by_hand 'work number name:string'
	repeat one_of_each
}

without_readers() {
	local before
	mkdir "$WORK/entry"
	before=$(daemon_ns)
	sample push_call "$("$HOT" flood "$HITS")"
	sample push_daemon "($(daemon_ns) - $before) / $HITS"
	rmdir "$WORK/entry"
	echo 1 >"$INSTANCE/events/$GROUP/work/enable"
	sample push_ring_call "$("$HOT" flood "$HITS")"
	echo 0 >"$INSTANCE/events/$GROUP/work/enable"
}

# The kernel emulates a push, which takes one trap for two. So less of the cost is the same for all.
test_emulated_instruction() { # needs: x86
	HOT=$FIXTURES/bench_hot_push
	mount_hot
	define_by_hand 'work+0 number=%di:s32 name=+0(%si):string'
	repeat without_readers
}

# An open `log` has the events formatted, and its size is what makes the daemon read the ring.
decode() {
	local before
	mkdir "$WORK/entry"
	exec 3<"$WORK/entry/log"
	taskset -c 0 "$HOT" flood "$HITS" >/dev/null
	before=$(daemon_ns)
	stat -L /dev/fd/3 >/dev/null
	sample decode "$HITS * 1e3 / ($(daemon_ns) - $before)"
	assert has_value "$WORK/entry/stats" events "$HITS"
	exec 3<&-
	rmdir "$WORK/entry"
}

test_decoding() {
	mount_hot -o buffer=512M,memory=64G
	repeat decode
}

delay() {
	mkdir "$WORK/entry"
	"$HOT" listen "$WORK/entry/events" >p99 &
	wait_until has_value "$WORK/entry/stats" readers 1
	"$HOT" drip 500 >/dev/null
	rmdir "$WORK/entry"
	wait $!
	sample delay "$(<p99)"
}

test_delay() {
	mount_hot
	repeat delay
}

histograms() {
	local before
	mkdir "$WORK/call"
	before=$(daemon_ns)
	sample hist_call "$("$HOT" flood "$HITS")"
	sample hist_lost "100 * ($HITS - $(value_of "$WORK/call/hist" count)) / $HITS"
	sample hist_daemon "($(daemon_ns) - $before) / $HITS"
	rmdir "$WORK/call"
	with_bpftrace bpfhist "uprobe:$HOT:work { @began[tid] = nsecs; }
		uretprobe:$HOT:work /@began[tid]/ { @ns = hist(nsecs - @began[tid]); delete(@began[tid]); }"
}

test_histograms() {
	mount_hot
	repeat histograms
}

sums() {
	local before
	mkdir "$WORK/entry"
	put "$WORK/entry/enable" summary
	put "$WORK/entry/by" 'comm name'
	put "$WORK/entry/value" number
	before=$(daemon_ns)
	sample sum_call "$("$HOT" flood "$HITS")"
	sample sum_lost "100 * ($HITS - $(value_of "$WORK/entry/hist" count)) / $HITS"
	sample sum_daemon "($(daemon_ns) - $before) / $HITS"
	rmdir "$WORK/entry"
	with_bpftrace bpfsum "uprobe:$HOT:work { @sums[comm, str(arg1)] = sum(arg0); }"
}

test_sums() { # needs: x86
	HOT=$FIXTURES/bench_hot_push
	mount_hot
	repeat sums
}

# What a probe on one process costs another that runs the same program.
bystander() {
	sample unprobed_call "$("$HOT" flood 300000000)"
	mkdir "$MNT/pid/$1/exe/work/entry"
	sample bystander_call "$("$HOT" flood 300000000)"
	rmdir "$MNT/pid/$1/exe/work/entry"
}

test_scope() {
	mount_hot
	"$HOT" drip 1000000 &
	wait_until test -d "$MNT/pid/$!/exe/work"
	repeat bystander $!
}

test_growth_with_events() {
	mount_hot
	repeat flood tenth events 1 $((HITS / 10))
}
