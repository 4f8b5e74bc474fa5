# For the tests of unwinding, which probe tests/fixtures/unwound.c.
source "$CHECKOUT/tests/lib/test.sh"

# As short_stacks gives it. On ppc64le the entry point jumps on.
export MAIN='_start;libc;main'
[[ $HOSTTYPE != powerpc64le ]] || MAIN='libc;main'

build_unwound() {
	fixture unwound/plain "$CC" -O2 -g -fomit-frame-pointer -pthread unwound.c
}

# start_unwound PROGRAM WAY...: returns after its first round.
start_unwound() {
	coproc UNWOUND { exec "$@"; }
	read -ru "${UNWOUND[0]}"
}

another_round() {
	echo >&"${UNWOUND[1]}"
	read -ru "${UNWOUND[0]}"
}

stop_unwound() {
	kill "$UNWOUND_PID"
	wait "$UNWOUND_PID" || true
}

# with_user_stack PROBE
with_user_stack() {
	mkdir "$1"
	echo user >"$1/stack"
}

# probe_leaf BUILD [FUNCTION]: sets $PROGRAM and $LEAF.
probe_leaf() {
	PROGRAM=$FIXTURES/unwound/$1
	LEAF=$MNT/bin$PROGRAM/${2:-leaf}/entry
	with_user_stack "$LEAF"
}

# Makes one `libc` of each run of frames in the C library or the vdso, since those vary.
short_stacks() {
	sed -E 's/\[(libc\.so\.6|vdso)\+0x[0-9a-f]+\]/libc/g
		s/\b(__libc_start_main|qsort|qsort_r|raise|gsignal|pthread_kill|getppid)\b/libc/g
		s/\b(__clone|clone|makecontext|__kernel_[a-z_0-9]+|VDSO_[a-z_0-9]+)\b/libc/g
		s/\b(__restore|__restore_rt|__start_?context)\b/libc/g
		s/libc(;libc)+/libc/g'
}

# stacks_of PROBE
stacks_of() {
	sed -E 's/.* stack="(.*)"$/\1/' "$1/log" | short_stacks
}

# check_both_walks PROBE STACK...
# The daemon unwinds the first round, and then the kernel has the rules for the second.
check_both_walks() {
	assert_lines "$(stacks_of "$1")" "${@:2}"
	: >"$1/log"
	another_round
	assert_lines "$(stacks_of "$1")" "${@:2}"
	: >"$1/log"
}
