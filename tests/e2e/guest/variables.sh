# Kernel symbols that are not what they seem: variables that are not at their addresses, and
# fields of a system call's tracepoint that are not its parameters.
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

# check_variables TYPE: what follows a variable's name. It unmounts, to unload the modules.
check_variables() {
	probe kernel/vfs_write/entry "a=@process_counts:u64 b=@process_counts+4:u32 c=process_counts$1
		d=@initcall_level_names:x64 threads=@max_threads:s32"
	probe module/dummy/dummy_get_stats64/entry 'a=@process_counts:u64 cpus=@nr_cpu_ids:u32'
	probe module/x_tables/xt_find_match/entry "a=@xt_recseq:u32 b=xt_recseq$1"
	"$FIXTURES/values/system-calls"
	: "$(</proc/net/dev)"
	assert_eq "$(recorded kernel/vfs_write/entry)" "a=? b=? c=? d=? threads=$(</proc/sys/kernel/threads-max)"
	assert_eq "$(reasons kernel/vfs_write/entry)" 'per-CPU per-CPU per-CPU init data'
	assert_eq "$(fields "$MNT/module/dummy/dummy_get_stats64/entry/log")" "a=? cpus=$(nproc --all)"
	assert_eq "$(reasons module/dummy/dummy_get_stats64/entry)" per-CPU
	assert_eq "$(reasons module/x_tables/xt_find_match/entry)" 'per-CPU per-CPU'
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
	check_variables :u64
}

test_variables_with_hidden_addresses() {
	hide_debug_files
	mount_probefs
	with_hidden_addresses ls "$MNT/kernel/vfs_write" >/dev/null
	check_variables :u64
}
