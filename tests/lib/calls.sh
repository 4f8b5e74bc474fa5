# For test files that probe tests/fixtures/calls.c.

source "$CHECKOUT/tests/lib/test.sh"

export CALLS=$FIXTURES/calls BIN ADD PID CGROUP

build_calls() {
	fixture calls "$CC" -O2 -g -fno-omit-frame-pointer calls.c callees.c
}

# build_shared_calls: $FIXTURES/shared/calls, with the callees in libcallees.so beside it.
build_shared_calls() {
	fixture shared/libcallees.so "$CC" -O2 -g -fno-omit-frame-pointer -shared -fPIC callees.c
	# shellcheck disable=SC2016 # for the dynamic linker
	fixture shared/calls "$CC" -O2 -g -fno-omit-frame-pointer calls.c \
		-L"$FIXTURES/shared" -lcallees -Wl,-rpath,'$ORIGIN'
}

# mount_calls [OPTION...]: mounts; $BIN is the program's folder and $ADD that of its add().
mount_calls() {
	mount_probefs "$@"
	BIN=$MNT/bin$CALLS
	ADD=$BIN/add
}

# start_calls [COMMAND...]: leaves the program, or a command that becomes it, waiting for `tell`.
start_calls() {
	coproc CALLER { exec "${@:-$CALLS}"; }
	PID=$!
	read -r -t "$PATIENCE" -u "${CALLER[0]}"
}

# tell COMMAND ARGUMENT...: returns when the program has done them all.
tell() {
	while (($#)); do
		echo "$1 $2" >&"${CALLER[1]}"
		read -r -t "$PATIENCE" -u "${CALLER[0]}"
		shift 2
	done
}

stop_calls() {
	kill "$PID"
	wait "$PID" || true
}

# first_bytes PID: add()'s first instruction as it is in that process's memory.
first_bytes() {
	local base offset
	IFS=- read -r base _ <"/proc/$1/maps"
	offset=$(nm "$CALLS" | sed -n 's/ T add$//p')
	dd if="/proc/$1/mem" bs=1 count=4 skip=$((0x$base + 0x$offset)) status=none | od -An -tx1
}

# adds FIRST LAST: the fields of those rounds of `calls add`.
adds() {
	local a
	for ((a = $1; a <= $2; a++)); do
		echo "a=$a b=100"
	done
}

# follow PROBE OUTPUT [FILE]: starts a cat of its events, as $!, and returns once it is connected.
follow() {
	local readers
	readers=$(value_of "$1/stats" readers)
	cat "$1/${3:-events}" >"$2" &
	wait_until has_value "$1/stats" readers $((readers + 1))
}

# account FILE: checks that add()'s events count up from 0, but for the gaps that the `# lost` lines
# announce. Prints `DELIVERED LOST`.
account() {
	awk '
		/^# lost [0-9]+$/ { lost += $3; next }
		$6 != "a=" delivered + lost || $7 != "b=100" || NF != 7 {
			print "after " delivered + 0 " events and " lost + 0 " lost: " $0 > "/dev/stderr"
			exit 1
		}
		{ delivered++ }
		END { print delivered + 0, lost + 0 }' "$1" || fail "$1 is not in sequence"
}

# timeless [FILE]: the fields of `call` events, without the duration.
timeless() {
	fields "$@" | sed -E 's/ duration=[0-9]+//'
}

# tops PROBE: its `top`, without the padding that lines the counts up.
tops() {
	sed -E 's/^ +//; s/^([0-9]+) +/\1 /' "$1/top"
}

# new_cgroup: makes one that is removed after the test; $CGROUP is its folder.
new_cgroup() {
	CGROUP=$(findmnt -frno TARGET -t cgroup2)/${STATE##*/}
	mkdir "$CGROUP"
	echo "$CGROUP" >"$STATE/cgroup"
}

# in_cgroup FOLDER COMMAND...
in_cgroup() (
	echo "$BASHPID" >"$1/cgroup.procs"
	exec "${@:2}"
)
