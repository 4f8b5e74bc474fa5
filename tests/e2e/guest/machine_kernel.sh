# What differs between architectures, in the kernel.
# timeout: 600
source "$CHECKOUT/tests/lib/machine.sh"

fixtures() {
	build_machine machine-O0 -O0 -g
}

LSEEK=${SYSCALL}_lseek

# Each of ten lengths, once from the kernel itself and once from the overlay module.
LENGTHS=({1..10}{,})
ZEROS=("${LENGTHS[@]/*/0}")

run_program() {
	"$BUILT/machine-O0" kernel "$TMP/file"
}

# The three functions named m_next can only be given to the kernel as a distance from another name.
check_a_shared_name() {
	local mappings
	make_probes m_next/{entry,return}
	ln -s /usr/bin/wc "$TMP/machine"
	mappings=$("$TMP/machine" -l </proc/$$/maps)
	assert_eq "$(grep -c ' machine ' m_next/entry/log)" "$mappings"
	assert_eq "$(grep -c ' machine ' m_next/return/log)" "$mappings"
}

last_stack() {
	tail -n 1 "$1/log"
}

check_stacks() {
	make_probes vfs_fallocate/entry
	put vfs_fallocate/entry/stack kernel
	run_program
	assert_match "$(last_stack vfs_fallocate/entry)" 'sys_fallocate;vfs_fallocate;ovl_fallocate;vfs_fallocate"$'

	# A return probe may hide a caller, but never puts another function in its place.
	make_probes ovl_fallocate/return
	put ovl_fallocate/return/stack kernel
	run_program
	assert_match "$(last_stack ovl_fallocate/return)" 'sys_fallocate;vfs_fallocate;ovl_fallocate"$'
	assert_match "$(last_stack vfs_fallocate/entry)" \
		'sys_fallocate;(vfs_fallocate|\[unknown\]);ovl_fallocate;vfs_fallocate"$'
	check_tracepoint_stacks
}

# They end where the tracepoint is, without the frames that call its handlers.
check_tracepoint_stacks() {
	local exec=$MNT/tracepoint/sched/sched_process_exec/entry
	local call=$MNT/tracepoint/syscalls/sys_enter_fallocate/entry
	mkdir "$exec" "$call"
	put "$exec/stack" kernel
	put "$call/stack" both
	run_program
	assert_match "$(last_stack "$exec")" 'sys_execve;[^"]*(bprm_execve|exec_binprm)"$'
	assert_match "$(last_stack "$call")" '[";]main;([^"]*;)?[_a-z]*fallocate(64)?"$'
	rmdir "$exec" "$call"
}

# check_offset N COUNT: the probe is N bytes past the address in kallsyms.
check_offset() {
	local start hits
	start=0x$(grep -m1 ' vfs_fallocate$' /proc/kallsyms | cut -d' ' -f1)
	read -ra hits <<<"$(column "vfs_fallocate/offset/$1" at)"
	assert_eq "${#hits[@]} $((hits[0] - start))" "$2 $1"
}

test_local_and_global_callers_without_a_debug_file() {
	local probe offsets=()
	hide_debug_files
	mount_probefs
	cd "$MNT/kernel" || return
	make_probes vfs_fallocate/{entry,return,call} ovl_fallocate/call "$LSEEK/entry"
	for probe in vfs_fallocate/{entry,call} ovl_fallocate/call; do
		put "$probe/args" length=arg4:s64
	done
	put vfs_fallocate/return/args "result=\$retval:s32"
	case $HOSTTYPE in
	aarch64) offsets=([8]=20) ;;
	powerpc64le) offsets=([0]=10 [4]=10 [8]=20) ;;
	esac
	for probe in "${!offsets[@]}"; do
		make_probes "vfs_fallocate/offset/$probe"
		put "vfs_fallocate/offset/$probe/args" "at=$COUNTER:x64"
	done
	run_program

	assert_column vfs_fallocate/entry length "${LENGTHS[@]}"
	assert_column vfs_fallocate/call length "${LENGTHS[@]}"
	assert_column vfs_fallocate/return result "${ZEROS[@]}"
	assert_column ovl_fallocate/call length {1..10}
	assert_match "$(grep ' machine' "$LSEEK/entry/log" | fields)" '^fd=77 offset=(-2|0xfffffffffffffffe) whence=2$'
	for probe in "${!offsets[@]}"; do
		check_offset "$probe" "${offsets[probe]}"
	done
	rm "$MNT"/probes/*
	check_stacks
	check_a_shared_name
	assert_refused EPERM mkdir start_kernel/entry
	assert_contains "$REFUSAL" 'init code'
}

test_local_and_global_callers_and_lines_from_dwarf() { # needs: kernel-dwarf
	local line probed=0
	mount_probefs
	cd "$MNT/kernel" || return
	make_probes vfs_fallocate/{entry,call} "$LSEEK/entry" ovl_fallocate/line/+2
	# Every line that is listed can be installed, and one that is reached sees each call.
	while read -r line _; do
		make_probes "vfs_fallocate/line/$line"
	done <vfs_fallocate/lines
	run_program

	assert_contains "$(<vfs_fallocate/info)" DWARF fs/open.c:
	assert_column vfs_fallocate/entry len "${LENGTHS[@]}"
	assert_column vfs_fallocate/call len "${LENGTHS[@]}"
	assert_column vfs_fallocate/call ret "${ZEROS[@]}"
	assert_column ovl_fallocate/line/+2 len {1..10}
	assert_eq "$(grep ' machine' "$LSEEK/entry/log" | fields)" 'fd=77 offset=-2 whence=2'
	for line in vfs_fallocate/line/*; do
		grep -q ' machine.* len=[0-9]' "$line/log" || continue
		assert_column "$line" len "${LENGTHS[@]}"
		probed=$((probed + 1))
	done
	assert test "$probed" -ge 8
}
