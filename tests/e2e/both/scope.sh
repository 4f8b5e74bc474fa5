# Probes confined to one process or one cgroup.
source "$CHECKOUT/tests/lib/family.sh"

fixtures() {
	build_calls
	build_family
	build_shared_calls
	fixture shared/libcallees-O0.so "$CC" -O0 -g -shared -fPIC callees.c
}

setup() {
	mount_calls
}

test_a_process_scope_has_its_threads_and_later_children_and_no_one_else() {
	local probe other untouched
	mkfifo idle
	"$CALLS" <>idle >other &
	other=$!
	wait_until has_lines other 1
	untouched=$(first_bytes "$other")
	start_calls
	tell hold-thread 1
	probe=$MNT/pid/$PID/exe/add/entry
	mkdir "$probe"
	assert_eq "$(<"$probe/scope")" "pid $PID"
	tell add-one 0 release-thread 0 thread 2 child 3
	"$CALLS" add 5
	assert_lines "$(fields "$probe/log")" 'a=0 b=100' 'a=1 b=200' 'a=2 b=200' 'a=3 b=300'
	# Other processes are not slowed, as they do not even have the breakpoint.
	assert_eq "$(first_bytes "$other")" "$untouched"
	refute test "$(first_bytes "$PID")" = "$untouched"

	stop_calls
	assert_eq "$(value_of "$probe/stats" state)" stale
	assert_eq "$(ls "$MNT/pid/$PID")" exe
	assert_eq "$(value_of "$probe/stats" events)" 4
	rmdir "$probe"
}

# The kernel runs every program on a return once any probe has hooked it.
test_a_return_that_another_probe_watches_stays_in_its_scope() {
	local note=$MNT/bin$FAMILY/note scoped
	start_calls "$FAMILY"
	tell hold 0
	scoped=$MNT/pid/$PID/exe
	mkdir "$note"/return{,@shell} "$scoped"/{note,split}/return
	echo "pid $BASHPID" >"$note/return@shell/scope"
	tell note 1 thread 2 child 3
	assert_eq "$(fields "$scoped/split/return/log" | sort | xargs)" "ret=0 ret=${REPLY% *}"
	tell vfork 4 release 5
	"$FAMILY" note 6
	assert_eq "$(noted "$note/return")" '1 2 3 4 5 6'
	assert_eq "$(noted "$scoped/note/return")" '1 2 3 4'
	assert_eq "$(noted "$note/return@shell")" 6
}

test_a_cgroup_scope_has_the_group_and_those_below_it() {
	new_cgroup
	mkdir "$CGROUP/inner" "$ADD/entry"
	echo "cgroup $CGROUP" >"$ADD/entry/scope"
	in_cgroup "$CGROUP" "$CALLS" add-one 0
	"$CALLS" add-one 9
	in_cgroup "$CGROUP/inner" "$CALLS" add-one 1
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 1)"
	echo >"$ADD/entry/scope"
	"$CALLS" add-one 9
	assert_eq "$(fields "$ADD/entry/log")" 'a=9 b=100'
}

# There the mount's root is not the hierarchy's, so the cgroup's depth is unknown.
test_a_cgroup_scope_can_be_in_the_mount_of_a_cgroup_namespace() {
	new_cgroup
	mkdir -p "$CGROUP"/box/{inner/deeper,other} view
	in_cgroup "$CGROUP/box" unshare --cgroup mount -t cgroup2 none view
	mkdir "$ADD/entry"
	echo "cgroup $TMP/view/inner" >"$ADD/entry/scope"
	in_cgroup "$CGROUP/box/inner" "$CALLS" add-one 0
	in_cgroup "$CGROUP/box/other" "$CALLS" add-one 9
	in_cgroup "$CGROUP/box" "$CALLS" add-one 9
	in_cgroup "$CGROUP/box/inner/deeper" "$CALLS" add-one 1
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 1)"
}

# The container's library has the path of ours, but its functions are at other offsets.
test_a_container_is_probed_in_its_own_files_even_deleted_ones() {
	local inner objects
	cp "$FIXTURES"/shared/{calls,libcallees.so} .
	cp "$FIXTURES/shared/libcallees-O0.so" theirs.so
	start_calls unshare --mount --pid --fork --kill-child \
		sh -c 'mount --bind theirs.so libcallees.so && exec ./calls'
	read -r inner _ <"/proc/$PID/task/$PID/children" || true
	rm calls
	objects=$MNT/pid/$inner
	assert_contains "$(ls "$objects")" exe libc.so.6 libcallees.so
	mkdir "$objects/libcallees.so/scale/call" "$objects/exe/paint_all/entry"
	tell scale 1 paint 1
	assert_eq "$(timeless "$objects/libcallees.so/scale/call/log")" 'value=5 factor=-3 ret=-14'
	assert_eq "$(cut -d' ' -f3- "$objects/exe/paint_all/entry/log")" "calls $inner paint_all/entry"
}

# beside_short_lives: a child calls add() on one CPU, on which its siblings come and go.
beside_short_lives() {
	local round
	taskset -pc "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" $BASHPID >/dev/null
	"$CALLS" add-until "$TMP/calm" >count &
	for ((round = 0; round < 20; round++)); do
		sleep 0.001 # is the sibling, and gives up the CPU to the child
	done
	touch calm
	wait $!
	rm calm
}

test_a_child_is_still_seen_after_its_siblings_have_exited() {
	local total
	mkdir "$ADD/entry"
	echo "pid $$" >"$ADD/entry/scope"
	beside_short_lives
	total=$(<count)
	assert has_value "$ADD/entry/stats" events "$total"
	if ! printf '%s\n' 6.12 "$(uname -r)" | sort -CV; then
		assert_contains "$(<"$ADD/entry/info")" 'a later child that starts threads or processes can be missed'
	else
		(beside_short_lives)
		assert has_value "$ADD/entry/stats" events $((total + $(<count)))
	fi
}

test_a_probe_under_pid_outlives_its_process_with_a_new_scope() {
	local probe
	cp "$CALLS" copy
	start_calls ./copy
	probe=$MNT/pid/$PID/exe/add/entry
	mkdir "$probe"
	stop_calls
	assert_eq "$(value_of "$probe/stats" reason)" 'its process has ended'

	start_calls ./copy
	echo "pid $PID" >"$probe/scope"
	tell add 2
	assert_eq "$(fields "$probe/log")" "$(adds 0 1)"
	assert_eq "$(value_of "$probe/stats" state)" on

	echo >"$probe/scope"
	assert_eq "$(value_of "$probe/stats" state)" on
	rm copy
	assert_eq "$(value_of "$probe/stats" reason)" 'its file has been deleted'
}
