# For the benchmark's files. They run as end-to-end tests do, and print samples for `report`.

source "$CHECKOUT/tests/lib/safety.sh"

export HOT=$FIXTURES/bench_hot PATIENCE=120 RUNS=3 HITS=3000000 WORK

build_hot() {
	fixture bench_hot "$CC" -O2 -g bench_hot.c
}

mount_hot() {
	mount_probefs "$@"
	WORK=$MNT/bin$HOT/work
	read -ra PROCESSES < <(processes)
}

# sample NAME EXPRESSION
sample() {
	echo "sample $1 $(awk "BEGIN { print $2 }")" >>"${SAMPLES:-/dev/console}"
}

# cpu_ns PID...: of all their threads so far.
cpu_ns() {
	local process threads=()
	for process; do
		threads+=("/proc/$process"/task/*/schedstat)
	done
	awk '{ sum += $1 } END { printf "%.0f\n", sum }' "${threads[@]}"
}

# daemon_ns: the same for the daemon and its children, as mount_hot found them.
daemon_ns() {
	cpu_ns "${PROCESSES[@]}"
}

# timed NAME COMMAND...: samples the seconds that it takes.
timed() {
	local began=$EPOCHREALTIME
	"${@:2}" >/dev/null
	sample "$1" "$EPOCHREALTIME - $began"
}

# repeat COMMAND...
repeat() {
	local run
	for ((run = 0; run < RUNS; run++)); do
		"$@"
	done
}
