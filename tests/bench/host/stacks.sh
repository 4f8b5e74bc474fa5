# The cost of a user stack of some 20 frames.
# timeout: 1800
# needs: x86
source "$CHECKOUT/tests/bench/lib.sh"

GROUP=bench_$$
STACKS=200000
BURST=25 # perf loses most of a flood, whose cost would count for the rest

fixtures() {
	fixture bench_stack "$CC" -O2 -fomit-frame-pointer -fcf-protection=none bench_stack.c
	fixture bench_framed "$CC" -O2 -fno-omit-frame-pointer -fcf-protection=none bench_stack.c
}

# cpu_seconds COMMAND...: as an expression.
cpu_seconds() {
	local TIMEFORMAT='%U + %S'
	{ time "$@" >/dev/null 2>&1; } 2>&1
}

# The first stacks and the reading of the files' tables are counted too, as they are for perf.
printed_stacks() {
	local before program reader lost
	mount_hot
	mkdir "$WORK/entry"
	before=$(daemon_ns)
	put "$WORK/entry/stack" user
	follow "$WORK/entry" printed events
	reader=$!
	wait_until is_reading "$reader"
	program=$(cpu_seconds "$HOT" "$STACKS" "$BURST")
	lost=$(value_of "$WORK/entry/stats" lost)
	sleep 0.3 # part of the measurement
	read -ra PROCESSES < <(processes)
	sample stack_cpu "(($program) * 1e9 + $(daemon_ns) - $before + $(cpu_ns "$reader")) / ($STACKS - $lost)"
	rmdir "$WORK/entry"
	wait
	sample stack_lost "100 * ($STACKS - $(grep -c '"_start;.*;main;descend;.*;work"' printed)) / $STACKS"
	unmount_probefs
}

perf_stacks() {
	local record script stacks
	record=$(cpu_seconds perf record --no-buildid --call-graph dwarf -m 64M -o perf.data -e "$GROUP:work" -- "$HOT" "$STACKS" "$BURST")
	script=$(cpu_seconds bash -c 'perf script --no-inline -i perf.data >printed')
	stacks=$(grep -c ' main+' printed)
	sample perf_stack_lost "100 * ($STACKS - $stacks) / $STACKS"
	sample perf_stack_cpu "($record + $script) * 1e9 / $stacks"
	rm perf.data
}

both_tools() {
	printed_stacks
	perf_stacks
}

test_stacks() {
	HOT=$FIXTURES/bench_stack
	perf probe --quiet -x "$HOT" --add "$GROUP:work=work+0"
	trap 'perf probe --quiet --del "$GROUP:work"' EXIT
	repeat both_tools
}

counted_stacks() {
	mkdir "$WORK/entry"
	put "$WORK/entry/enable" summary
	put "$WORK/entry/stack" user
	put "$WORK/entry/by" stack
	sample framed_call "$("$HOT" "$HITS")"
	rmdir "$WORK/entry"
	bpftrace -e "uprobe:$HOT:work { @[ustack] = count(); }" -c "$HOT $HITS" >printed 2>/dev/null
	sample ustack_call "$(grep -aE '^[0-9]+\.[0-9]$' printed)"
}

test_frame_pointers() {
	HOT=$FIXTURES/bench_framed
	mount_hot
	repeat counted_stacks
}
