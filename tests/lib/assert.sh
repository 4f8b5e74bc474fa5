# Assertions. Each one ends the test when it does not hold.

# fail MESSAGE
fail() {
	local frame
	printf '%s\n' "$*" >&"${LOG:-2}"
	for ((frame = 1; frame < ${#BASH_SOURCE[@]}; frame++)); do
		[[ ${BASH_SOURCE[frame]} == */tests/lib/* ]] ||
			echo "at ${BASH_SOURCE[frame]#"$CHECKOUT"/}:${BASH_LINENO[frame - 1]}" >&"${LOG:-2}"
	done
	# The mark fails the test even from a subshell whose status nobody looks at.
	: >>"$STATE/failed"
	exit 1
}

# assert_eq ACTUAL EXPECTED
assert_eq() {
	[[ $1 == "$2" ]] && return
	[[ $1$2 == *$'\n'* ]] || fail "expected '$2', got '$1'"
	fail "$(diff -u --label expected --label actual <(echo "$2") <(echo "$1") | head -n 40)"
}

# assert_lines ACTUAL LINE...
assert_lines() {
	local IFS=$'\n'
	assert_eq "$1" "${*:2}"
}

# assert_match TEXT REGEX
assert_match() {
	[[ $1 =~ $2 ]] || fail "expected a match for /$2/ in: ${1:0:3000}"
}

# assert_contains TEXT PART...
assert_contains() {
	local part
	for part in "${@:2}"; do
		[[ $1 == *"$part"* ]] || fail "expected '$part' in: ${1:0:3000}"
	done
}

# assert_lacks TEXT PART...: a command's output is passed as "$(assert COMMAND...)", since bash
# ignores the status of a substitution in an argument.
assert_lacks() {
	local part
	for part in "${@:2}"; do
		[[ $1 != *"$part"* ]] || fail "did not expect '$part' in: ${1:0:3000}"
	done
}

# assert_silent COMMAND...: it succeeds, and prints nothing on either stream.
assert_silent() {
	local output
	output=$("$@" 2>&1) || fail "status $? from $*: ${output:0:3000}"
	[[ -z $output ]] || fail "expected nothing from $*, got: ${output:0:3000}"
}

# assert COMMAND...
assert() {
	"$@" || fail "expected success: $*"
}

# fails COMMAND...: one that does not exist has not failed in the way that any test means.
fails() {
	"$@" && return 1
	(($? != 127)) || fail "not found: $*"
}

# refute COMMAND...: bash ignores the status of `! COMMAND` under `set -e`.
refute() {
	fails "$@" || fail "expected failure: $*"
}

declare -gA ERRNO_TEXT=(
	[E2BIG]='Argument list too long'
	[EACCES]='Permission denied'
	[EAGAIN]='Resource temporarily unavailable'
	[EBUSY]='Device or resource busy'
	[EEXIST]='File exists'
	[EINVAL]='Invalid argument'
	[EIO]='Input/output error'
	[EMFILE]='Too many open files'
	[ENODATA]='No data available'
	[ENOENT]='No such file or directory'
	[ENOMEM]='Cannot allocate memory'
	[ENOSPC]='No space left on device'
	[EOPNOTSUPP]='Operation not supported'
	[EPERM]='Operation not permitted'
	[ERANGE]='Numerical result out of range'
)

# assert_errno ERRNO COMMAND...: the command fails, and its message is that errno's.
assert_errno() {
	local message
	if message=$("${@:2}" 2>&1); then
		fail "expected $1, but it succeeded: ${*:2}"
	fi
	[[ $message == *"${ERRNO_TEXT[$1]}"* ]] || fail "expected $1 from ${*:2}, got: $message"
}

# pause SECONDS: sleep(1) without the new process, which in an emulated guest costs more than a pause
# between polls saves. A here-string is a pipe, and one that is also open for writing never ends.
pause() {
	local _
	{
		read -r _
		read -r -t "$1" _ <>/proc/self/fd/0 || true
	} <<<''
}

# eventually COMMAND...: polls for up to $PATIENCE seconds; returns 1 if it never succeeds.
eventually() {
	local deadline=$((SECONDS + PATIENCE)) pauses=(0.002 0.005 0.01 0.02)
	[[ $1 != @(assert*|refute) ]] || fail "$1 would end the test at the first try; wait for a condition"
	until "$@"; do
		((SECONDS < deadline)) || return 1
		pause "${pauses[0]}"
		((${#pauses[@]} == 1)) || pauses=("${pauses[@]:1}")
	done
}

# wait_until COMMAND...
wait_until() {
	eventually "$@" || fail "still not true after $PATIENCE s: $*"
}

# wait_while COMMAND...
wait_while() {
	eventually fails "$@" || fail "still true after $PATIENCE s: $*"
}

# has_lines FILE COUNT: at least that many.
has_lines() {
	local lines
	[[ -e $1 ]] && mapfile -n "$2" lines <"$1" && ((${#lines[@]} == $2))
}

# has_exited PID: an orphan stays a zombie where init is slow to reap.
has_exited() {
	local stat
	! { read -r stat <"/proc/$1/stat"; } 2>/dev/null || [[ ${stat##*) } == Z* ]]
}

# has_ended PID: with all its threads, of which the last closes its files.
has_ended() {
	local threads
	has_exited "$1" && threads=("/proc/$1"/task/*) && ((${#threads[@]} <= 1))
}

# is_reading PID: it is waiting for a FUSE daemon to answer a read.
is_reading() {
	local stack
	! has_exited "$1" || fail "process $1 ended instead of waiting to read"
	stack=$(<"/proc/$1/stack")
	[[ $stack == *fuse* && $stack == *sys_read* ]]
}

# assert_exits PID STATUS: for a background command of this shell.
assert_exits() {
	local status=0
	wait_until has_exited "$1"
	wait "$1" || status=$?
	assert_eq "$status" "$2"
}
