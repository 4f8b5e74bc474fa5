# Calls, scopes, stacks and globs in the kernel. BTF is enough for them.
# timeout: 500
# needs: btf
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

setup() {
	hide_debug_files
}

test_two_hundred_sleepers_give_two_hundred_returns() {
	local pipe_read
	pipe_read=$MNT/kernel/$(kernel_name anon_pipe_read pipe_read)
	mount_probefs
	mkdir "$pipe_read"/{call,return}
	echo 'comm == "sleeper"' >"$pipe_read/call/filter"
	echo 'comm == "sleeper"' >"$pipe_read/return/filter"
	"$CALLS" sleepers 200
	assert_eq "$(grep ' ret=1 duration=' "$pipe_read/call/log" | cut -d' ' -f4 | sort -u | wc -l)" 200
	assert_eq "$(value_of "$pipe_read/call/hist" count)" 200
	assert_eq "$(events "$pipe_read/return/log" | uniq -c | xargs)" "200 ${pipe_read##*/}/return ret=1"
	assert_eq "$(value_of "$pipe_read/call/stats" missed)" 0
}

# The kernel follows at most 4,096 calls of one function at a time.
test_returns_that_the_kernel_missed_are_reported() {
	local probe seen missed
	probe=$MNT/kernel/$(kernel_name anon_pipe_read pipe_read)/return
	mount_probefs
	mkdir "$probe"
	"$CALLS" sleepers 4100
	cat "$probe/log" >out
	seen=$(grep -c ' sleeper ' out)
	missed=$(value_of "$probe/stats" missed)
	assert test "$missed" -gt 0
	assert_eq $((seen + missed)) 4100
	assert_match "$(grep '^#' out)" "missed $missed\\b"
}

test_scopes_and_stacks() {
	local probe=$MNT/kernel/vfs_write/entry
	use_aslr
	mount_probefs
	start_calls
	mkdir "$probe"
	echo count >"$probe/args"
	echo 'count > 4000' >"$probe/filter"
	echo "pid $PID" >"$probe/scope"
	tell open file write 4001
	"$CALLS" open file write 4002
	assert_eq "$(fields "$probe/log")" count=4001

	new_cgroup
	echo "cgroup $CGROUP" >"$probe/scope"
	echo both >"$probe/stack"
	in_cgroup "$CGROUP" "$CALLS" open file write 4003
	tell write 4004
	assert_match "$(fields "$probe/log")" \
		'^count=4003 stack="[^"]*main;[^"]*write;[^"]*(do_syscall_64|el0_svc);[^"]*ksys_write;vfs_write"$'

	# A guest's root is an overlay.
	probe=$MNT/module/overlay/ovl_open/entry
	mkdir "$probe"
	echo 'comm == "calls"' >"$probe/filter"
	echo kernel >"$probe/stack"
	"$CALLS" open file
	assert_match "$(tail -n 1 "$probe/log")" 'stack="(entry_SYSCALL_64|el0t_64_sync)[^"]*;do_dentry_open;ovl_open"$'
}

test_a_glob_of_a_thousand_functions_stalls_no_other_probe() {
	local glob big change rounds copy=$MNT/bin$TMP/program/add
	mount_calls -o max_sites=3000
	assert_refused ENOSPC mkdir "$MNT/kernel/*/entry"
	assert_contains "$REFUSAL" 3000 max_sites

	glob="$MNT/kernel/vfs_[rw][er][ai][dt]*/entry"
	mkdir "$glob"
	echo 'comm == "calls"' >"$glob/filter"
	start_calls
	tell open file write 4242
	assert_match "$(grep -m1 count=4242 "$glob/log" | events)" '^vfs_write/entry file=.* buf=.* count=4242 pos='
	rmdir "$glob"

	# For each site the kernel interrupts every other CPU several times, which takes an emulator
	# on a busy machine minutes in all.
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	echo 0 >/sys/devices/system/cpu/cpu1/online
	big="$MNT/kernel/[eijx][bfpx][drtv][246m]*/entry" # ext4, ipv4, ipv6, jbd2 and xfrm
	mkdir "$ADD/entry"
	exec 3<"$ADD/entry/events"
	for change in mkdir rmdir; do
		cp "$CALLS" program
		mkdir "$copy/entry@$change"
		"$change" "$big" &
		rounds=0
		until has_exited $!; do
			tell add-one "$rounds" nap 200
			read -r -t "$PATIENCE" -u 3
			assert_contains "$REPLY" " a=$((rounds++)) "
			assert has_value "$ADD/entry/stats" state on
			((rounds != 1)) || cp "$CALLS" program
			((rounds != 2)) || mkdir "$ADD/entry@$change"
		done
		wait $!
		# Had any of these been held up until the end, there would have been no third round.
		assert test "$rounds" -ge 3
		assert has_value "$copy/entry@$change/stats" state stale
		[[ $change == mkdir ]] || continue
		assert test "$(value_of "$big/stats" sites)" -ge 1000
		assert_eq "$(cut -d' ' -f1 "$TRACEFS/kprobe_events" | uniq -c | awk '$1 > most { most = $1 } END { print most }')" 32
	done
}
