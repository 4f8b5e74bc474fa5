# The fields of the current task, in probes on programs.
# shellcheck disable=SC2016 # their names begin with a dollar
source "$CHECKOUT/tests/lib/calls.sh"
source "$CHECKOUT/tests/lib/namespaces.sh"

fixtures() {
	build_calls
	fixture task_names "$CC" -O2 -g task_names.c
}

# Only the real ids change.
AS_OTHER=(setpriv --ruid 3000000000 --rgid 5678 --keep-groups)

test_ids_are_those_of_the_process() {
	local shell=$BASHPID child
	mount_calls
	mkdir "$ADD"/{entry,return,call}
	echo '$pid $PPID $uid $gid a' >"$ADD/entry/args"
	echo 'Pid parent=ppid uid:s32 low=$gid:x8' >"$ADD/return/args"
	echo 'a $pid' >"$ADD/call/args"
	start_calls "${AS_OTHER[@]}" "$CALLS"
	tell thread 1 child 2
	child=$(tail -n 1 "$ADD/entry/log" | cut -d' ' -f4)
	assert_lines "$(fields "$ADD/entry/log")" "pid=$PID ppid=$shell uid=3000000000 gid=5678 a=1" \
		"pid=$child ppid=$PID uid=3000000000 gid=5678 a=2"
	assert_lines "$(fields "$ADD/return/log")" "pid=$PID parent=$shell uid=-1294967296 low=0x2e" \
		"pid=$child parent=$PID uid=-1294967296 low=0x2e"
	assert_lines "$(timeless "$ADD/call/log")" "a=1 pid=$PID ret=201" "a=2 pid=$child ret=302"
	assert_lines "$(jq -c '[.pid, .pid == .tid, .args.uid]' "$ADD/entry/log.json")" \
		"[$PID,false,3000000000]" "[$child,true,3000000000]"
	assert_eq "$(<"$ADD/entry/args")" '$pid $PPID $uid $gid a'
}

test_a_variable_keeps_its_name() {
	local bin=$MNT/bin$FIXTURES/task_names pid
	local take="$bin/take_*"
	mount_probefs
	mkdir "$take"/entry@{bare,both,list,hidden}
	echo 'pid gid uid' >"$take/entry@bare/args"
	echo '$pid pid' >"$take/entry@both/args"
	echo '$pid $params' >"$take/entry@list/args"
	echo '$pid > 0' >"$take/entry@list/filter"
	echo gid >"$take/entry@hidden/by"
	"${AS_OTHER[@]}" "$FIXTURES/task_names" &
	pid=$!
	wait "$pid"
	assert_lines "$(fields "$take/entry@bare/log")" 'pid=? gid=77 uid=3000000000' 'pid=2 gid=77 uid=3000000000'
	assert_contains "$(<"$take/entry@bare/info")" "only other sites have this variable; the task's is \$pid"
	assert_lines "$(fields "$take/entry@both/log")" "\$pid=$pid pid=?" "\$pid=$pid pid=2"
	assert_lines "$(fields "$take/entry@list/log")" "\$pid=$pid other=1" "\$pid=$pid pid=2"
	assert_eq "$(tops "$take/entry@hidden")" '2 5678'
}

# path_of CGROUP: as /proc gives it.
path_of() {
	in_cgroup "$1" sed -n 's/^0:://p' /proc/self/cgroup
}

test_a_cgroup_that_is_gone_has_its_path() {
	local top own cgroup
	mount_calls
	new_cgroup
	top=$(path_of "$CGROUP") own=$(sed -n 's/^0:://p' /proc/self/cgroup)
	mkdir "$ADD"/entry{,@same,@glob,@by} "$CGROUP/a" "$CGROUP/a/b c.scope"
	echo '$cgroup a' >"$ADD/entry/args"
	echo "cgroup == \"$top/a\"" >"$ADD/entry@same/filter"
	echo "\$cgroup ~ \"$top/*\"" >"$ADD/entry@glob/filter"
	echo cgroup >"$ADD/entry@by/by"
	echo summary >"$ADD/entry@by/enable"
	"$CALLS" add-one 0
	in_cgroup "$CGROUP/a" "$CALLS" add-one 1 add-one 1
	in_cgroup "$CGROUP/a/b c.scope" "$CALLS" add-one 2 add-one 2 add-one 2
	for cgroup in "a/b c.scope" a; do
		wait_until rmdir "$CGROUP/$cgroup"
	done
	assert_lines "$(fields "$ADD/entry/log" | uniq)" "cgroup=\"$own\" a=0" "cgroup=\"$top/a\" a=1" \
		"cgroup=\"$top/a/b c.scope\" a=2"
	assert_eq "$(tail -n 1 "$ADD/entry/log.json" | jq -r .args.cgroup)" "$top/a/b c.scope"
	assert_lines "$(fields "$ADD/entry@same/log" | uniq)" 'a=1 b=100'
	assert_lines "$(fields "$ADD/entry@glob/log" | uniq)" 'a=1 b=100' 'a=2 b=100'
	assert_lines "$(jq -r '"\(.count) \(.key.cgroup)"' "$ADD/entry@by/summary.json")" \
		"3 $top/a/b c.scope" "2 $top/a" "1 $own"
	assert_contains "$(<"$ADD/entry@glob/info")" 'in the kernel'
}

test_a_path_starts_at_the_cgroup_namespace_and_has_limits() {
	local root deep long cgroup
	new_cgroup
	root=$CGROUP/up/root
	printf -v deep '/%s' {1..32}
	printf -v long '/%0250d' {1..15}
	mkdir -p "$root"{/daemon,"$deep/33","$long"} "$CGROUP/beside"
	cat >daemon <<-END
		#!/bin/bash
		echo \$\$ >"$root/cgroup.procs"
		exec unshare --cgroup bash -c 'echo \$\$ >"$root/daemon/cgroup.procs"; exec "\$@"' - "$PROBEFS" "\$@"
	END
	chmod +x daemon
	PROBEFS=$TMP/daemon mount_calls
	mkdir "$ADD"/entry{,@many}
	echo '$cgroup' >"$ADD/entry/args"
	echo '$cgroup second=$cgroup third=$cgroup a' >"$ADD/entry@many/args"
	for cgroup in "$root"{,/daemon,/..,/../../beside,"$deep","$deep/33","$long"}; do
		in_cgroup "$cgroup" "$CALLS" add-one 7
	done
	assert_lines "$(fields "$ADD/entry/log")" cgroup={\"{/,/daemon,/..,/../../beside,"$deep"}\",?,\""$long"\"}
	assert_eq "$(tail -n 1 "$ADD/entry@many/log.json" | jq -c --arg long "$long" '.args |
		[.cgroup == $long, (.third | endswith("...")), (.third[:-3] as $part | $long | startswith($part)), .a]')" \
		'[true,true,true,7]'
}

test_ids_are_the_hosts_in_a_pid_namespace() {
	local shell=$BASHPID
	mount_in_pid_namespace
	ADD=$MNT/bin$CALLS/add
	mkdir "$ADD/entry"
	echo '$pid $ppid' >"$ADD/entry/args"
	start_calls
	tell thread 1
	assert_eq "$(fields "$ADD/entry/log")" "pid=$PID ppid=$shell"
}

test_members_of_the_task() { # needs: btf
	local shell=$BASHPID marker=$MNT/bin$FIXTURES/task_names/sdt:names:done/entry pages name task
	mount_calls
	mkdir "$ADD"/entry{,@raw,@by} "$marker"
	echo '$task->mm->total_vm $TASK->real_parent->comm task->tgid:x32 $task->comm[0]' \
		'line=$task->mm->arg_start:string $task->real_cred->uid $task->bio_list->head' >"$ADD/entry/args"
	echo '$task leader=$task->group_leader' >"$ADD/entry@raw/args"
	echo '$task->real_parent->tgid' >"$ADD/entry@by/by"
	echo 'arg1 $task->comm $uid' >"$marker/args"
	start_calls
	tell add 1 # the kernel may then map a page of its own, and the first answer may grow the stack
	tell add 1
	read -r pages _ <"/proc/$PID/statm"
	name=$(<"/proc/$shell/comm")
	assert_eq "$(fields "$ADD/entry/log" | tail -n 1)" "total_vm=$pages comm_=\"$name\" tgid=$(
		printf %#x "$PID") comm[0]=99 line=\"$CALLS\" uid.val=0 head=?"
	task=$(jq -rs '.[0].args.task' "$ADD/entry@raw/log.json")
	assert_match "$task" '^0x[0-9a-f]{16}$'
	assert_lines "$(fields "$ADD/entry@raw/log")" "task=$task leader=$task"{,}
	assert_eq "$(tops "$ADD/entry@by")" "2 $shell"
	"$FIXTURES/task_names"
	assert_eq "$(fields "$marker/log")" 'arg1=3 comm_="task_names" uid=0'
	assert_refused EINVAL put "$ADD/entry/args" '$task->mm->total'
	assert_contains "$REFUSAL" '`$task->mm->total`: `struct mm_struct` has no member `total`' ' total_vm '
}

test_without_types_only_the_members_are_refused() {
	hide_debug_files
	[[ ! -d /sys/kernel/btf ]] || mount -t tmpfs none /sys/kernel/btf
	mount_calls
	mkdir "$ADD/entry"
	assert_refused ENODATA put "$ADD/entry/args" '$task->pid'
	assert_contains "$REFUSAL" "need the kernel's BTF or DWARF" install
	assert_refused EINVAL put "$ADD/entry/args" '$pids'
	assert_contains "$REFUSAL" 'character 2 of `$pids`' '$pid, $ppid, $uid, $gid, $cgroup, $task'
	assert_refused EINVAL put "$ADD/entry/args" '$cgroup:u32'
	assert_refused EINVAL put "$ADD/entry/args" '$pid->numbers'
	echo '$ppid $cgroup $task +0($task):u8' >"$ADD/entry/args"
	"$CALLS" add 1
	assert_match "$(fields "$ADD/entry/log")" "^ppid=$BASHPID cgroup=\"/[^\"]*\" task=0x[0-9a-f]{16} fetch4=[0-9]+\$"
}
