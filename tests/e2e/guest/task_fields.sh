# The fields of the current task, whose places in the kernel differ from one version to the next.
# shellcheck disable=SC2016 # their names begin with a dollar
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

test_ids_and_the_cgroup_need_no_types() {
	local shell=$BASHPID exit=$MNT/kernel/do_exit/entry exec=$MNT/tracepoint/sched/sched_process_exec/entry
	local path probe pid
	hide_debug_files
	[[ ! -d /sys/kernel/btf ]] || mount -t tmpfs none /sys/kernel/btf
	mount_calls
	new_cgroup
	path=/${CGROUP##*/}/inner
	mkdir "$CGROUP/inner" "$exit" "$exec" "$ADD/entry"
	for probe in "$exit" "$exec" "$ADD/entry"; do
		echo 'id=$pid ppid uid gid cgroup' >"$probe/args"
	done
	echo 'comm == calls && cgroup ~ "*/inner"' | tee "$exit/filter" >"$exec/filter"
	(
		echo "$BASHPID" >"$CGROUP/inner/cgroup.procs"
		exec setpriv --ruid 1234 --rgid 5678 --keep-groups "$CALLS" add 1
	) &
	pid=$!
	wait "$pid"
	wait_until rmdir "$CGROUP/inner"
	for probe in "$exit" "$exec" "$ADD/entry"; do
		assert_eq "$(fields "$probe/log")" "id=$pid ppid=$shell uid=1234 gid=5678 cgroup=\"$path\""
	done
}

# Both kinds of probe show the members, and the tracepoint's own `pid` keeps its name.
check_members() {
	local exit=$MNT/kernel/do_exit/entry exec=$MNT/tracepoint/sched/sched_process_exec/entry
	local shell=$BASHPID probe pid
	mount_probefs
	mkdir "$exit" "$exec"
	for probe in "$exit" "$exec"; do
		echo 'pid $pid $task->real_parent->tgid $task->comm task->mm->arg_start:string' >"$probe/args"
		echo 'comm == calls' >"$probe/filter"
	done
	"$CALLS" add 1 &
	pid=$!
	wait "$pid"
	for probe in "$exit" "$exec"; do
		assert_eq "$(fields "$probe/log")" \
			"pid=$pid \$pid=$pid tgid=$shell comm_=\"calls\" arg_start=\"$CALLS\""
	done
}

test_members_of_the_task_from_btf() { # needs: btf
	hide_debug_files
	check_members
}

test_members_of_the_task_from_dwarf() { # needs: kernel-dwarf
	[[ ! -d /sys/kernel/btf ]] || mount -t tmpfs none /sys/kernel/btf
	check_members
}
