# Kernel symbols that are not what they seem: variables that are not at their addresses, and
# fields of a system call's tracepoint that are not its parameters.
# shellcheck disable=SC2016 # $task is a word of the args language
source "$CHECKOUT/tests/lib/sites.sh"

fixtures() {
	fixture values/system-calls "$CC" -O2 values/system_calls.c
}

# probe PATH ARGS
probe() {
	mkdir "$MNT/$1" || fail "$(<"$MNT/errors")"
	put "$MNT/$1/args" "$2" || fail "$(<"$MNT/errors")"
}

# recorded PATH: the fields of the program's own events.
recorded() {
	sed -nE 's/^[^ ]+ [0-9]+ values-user [0-9]+ [^ ]+ //p' "$MNT/$1/log"
}

# reasons PATH: the gist of why each field is `?`.
reasons() {
	unwrapped "$MNT/$1/info" | grep -oE 'per-CPU|init data' | xargs
}

setup() {
	modprobe x_tables
	modprobe dummy numdummies=1
}

# The types come from DWARF or from BTF. Each CPU's queue knows its number and its task.
check_types() {
	local cpu queue=runqueues
	[[ $GUEST != 5.10 ]] || queue='((struct rq *)&runqueues)' # its BTF has no variables
	probe kernel/ksys_lseek/entry "on=$queue.cpu own=($queue.curr == \$task)"' (fd * 2 + offset)
		mode=((struct file *)$task->files->fdt->fd[fd])->f_inode->i_mode:x
		letter=$task->comm[$task->pid - $task->tgid + 1] id=((struct task_struct *)$task)->tgid:u'
	put "$MNT/kernel/ksys_lseek/entry/filter" 'comm == values-user && id == pid'
	for cpu in 0 1; do
		taskset -c $cpu "$FIXTURES/values/system-calls"
	done
	assert_lines "$(recorded kernel/ksys_lseek/entry | sed 's/ id=.*//')" \
		{on=0,on=1}' own=1 (fd*2+offset)=152 mode=0x81a0 letter=97'
}

# check_variables TYPE: what follows a variable's name. It unmounts, to unload the modules.
check_variables() {
	probe kernel/vfs_write/entry "a=@numa_node:u32 b=(&numa_node == &@numa_node) c=numa_node$1
		d=@initcall_level_names:x64 threads=@max_threads:s32"
	probe module/dummy/dummy_get_stats64/entry 'a=@numa_node:u32 cpus=@nr_cpu_ids:u32'
	probe module/x_tables/xt_net_init/entry "a=@xt_recseq:u32 b=*(int *)&xt_recseq"
	"$FIXTURES/values/system-calls"
	: "$(</proc/net/dev)"
	unshare -n true
	assert_eq "$(recorded kernel/vfs_write/entry)" "a=0 b=1 c=0 d=? threads=$(</proc/sys/kernel/threads-max)"
	assert_eq "$(reasons kernel/vfs_write/entry)" 'init data'
	assert_eq "$(fields "$MNT/module/dummy/dummy_get_stats64/entry/log")" "a=0 cpus=$(nproc --all)"
	assert_eq "$(fields "$MNT/module/x_tables/xt_net_init/entry/log")" 'a=0 b=0'
	! has btf || check_types
	unmount_probefs
	rmmod dummy x_tables
}

test_variables_with_the_debug_file() { # needs: kernel-dwarf
	mount_probefs
	check_variables ''
}

test_a_system_call_and_variables_without_the_debug_file() {
	hide_debug_files
	mount_probefs
	mkdir "$MNT/kernel/${SYSCALL}"_{mount,write}/entry
	assert_eq "$(<"$MNT/kernel/${SYSCALL}_mount/entry/args")" 'dev_name dir_name type flags data'
	assert_eq "$(<"$MNT/kernel/${SYSCALL}_write/entry/args")" 'fd buf count'
	check_variables :u32
}

test_variables_with_hidden_addresses() {
	hide_debug_files
	mount_probefs
	with_hidden_addresses ls "$MNT/kernel/vfs_write" >/dev/null
	check_variables :u32
}
