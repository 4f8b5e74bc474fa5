# Hostile files and names, walks of the whole tree, limits and access.
# timeout: 200
source "$CHECKOUT/tests/lib/safety.sh"

many_functions() {
	seq 0 1999 | sed 's/.*/int many_&(int n) { return n + &; }/' >"$OUT.c"
	echo 'int main(void) { return many_7(1) + many_1999(2) != 2009; }' >>"$OUT.c"
	"$CC" -g "$OUT.c" -o "$OUT"
}

fixtures() {
	build_calls
	fixture safety_many many_functions
}

test_the_daemon_never_waits_on_its_own_mount_a_fifo_or_a_device() {
	mkdir -p files/.debug
	mount_calls
	mkdir "$ADD/entry"
	mkfifo files/fifo files/.debug/program.debug
	ln -s /dev/zero files/device
	ln -s "$MNT/bin$TMP" files/into-the-mount
	ln -s loop files/loop
	objcopy --only-keep-debug "$CALLS" program.debug
	objcopy --strip-debug --add-gnu-debuglink=program.debug "$CALLS" files/program
	ln -s "$ADD/entry/events" files/program.debug
	assert_eq "$(ls "$MNT/bin$TMP/files")" program
	assert_lacks "$(ls "$MNT/bin$STATE")" mnt
	assert_refused ENODATA mkdir "$MNT/bin$TMP/files/program/add/line/+1"
	assert_refused ENOENT put "$ADD/entry/scope" "cgroup $MNT/kernel"
}

test_a_walk_of_many_functions_takes_bounded_memory() {
	local copy
	mkdir programs
	for copy in {1..5}; do
		cp "$FIXTURES/safety_many" "programs/$copy"
	done
	mount_probefs
	mkdir "$MNT/bin$TMP/programs/1/many_7/entry"
	assert_eq "$(find "$MNT/bin$TMP/programs" -path '*/many_*/info' -size 0 | wc -l)" 10001
	assert test "$(value_of "$MNT/status" nodes)" -lt 30000
	assert test "$(heap_kb)" -lt 30000
	programs/1
	assert_eq "$(fields "$MNT/bin$TMP/programs/1/many_7/entry/log")" n=1
}

test_a_long_listing_follows_its_file() {
	cp "$FIXTURES/safety_many" program
	mount_probefs
	assert_eq "$(ls "$MNT/bin$TMP/program")" "$(ls "$MNT/bin$TMP/program")"
	objcopy --redefine-sym many_7=renamed --strip-debug program
	assert_lines "$(cd "$MNT/bin$TMP/program" && printf '%s\n' many_[78]* renamed* | grep -v '[0-9][0-9]')" \
		many_8 renamed
}

test_damaged_programs_give_a_refusal_or_a_probe() {
	local round size hole
	mount_probefs -o buffer=64K
	size=$(stat -c %s "$CALLS")
	RANDOM=5
	for round in {1..60}; do
		cp "$CALLS" "$round"
		for hole in {1..12}; do
			printf '%b' "\\x$((RANDOM % 99))\\xff\\x$((RANDOM % 99))" |
				dd of="$round" bs=1 conv=notrunc status=none \
					seek=$((hole % 4 ? (RANDOM * 32768 + RANDOM) % size : size - RANDOM % 2500))
		done
		((round % 6)) || truncate -s $((RANDOM % size)) "$round"
		cat "$MNT/bin$TMP/$round"/{add,run,paint}/{info,lines} >/dev/null 2>&1 || true
		mkdir "$MNT/bin$TMP/$round"/{add/call,'*/entry'} 2>/dev/null || true
		rm -f "$MNT"/probes/*
	done
	mkdir "$MNT/bin$CALLS/add/entry"
	"$CALLS" add 1
	assert_eq "$(fields "$MNT/bin$CALLS/add/entry/log")" "$(adds 0 0)"
}

test_no_name_or_string_can_forge_a_line_or_drive_a_terminal() {
	local file=$'x\n-:other #\e[2J' symbol=$'f\e[31m\n# lost 1\t"' probe text
	objcopy --strip-debug "$CALLS" plain
	
	objcopy --add-symbol "$symbol=.text:$((0x$(nm plain | sed -n 's/ T greet$//p') - 0x$(
		objdump -h plain | awk '$2 == ".text" { print $4 }'))),global,function" plain "./$file"
	mount_probefs
	probe=$MNT/bin$TMP/$file/f%1B[31m%0A#%20lost%201%09\"/entry
	mkdir "$probe"
	echo 'text=arg1:string' >"$probe/args"
	echo comm text >"$probe/by"
	echo user >"$probe/stack"
	"./$file" name $'\e]0;\n"' greet $'\n1.0 0 x 1 f/entry \e[2J\x9b\xff'
	refute put "$probe/args" $'%di\n-:other/event \e[2J' 2>/dev/null
	refute mkdir "${probe%/*}/"$'\e[2J\n' 2>/dev/null

	assert_eq "$(wc -l <"$probe/log")" 1
	assert_contains "$(<"$probe/log")" ' %1B]0;%0A" ' 'text="\n1.0 0 x 1 f/entry \x1b[2J\x9b\xff"'
	assert_eq "$(jq -j .comm "$probe/log.json")" $'\e]0;\n"'
	assert_eq "$(wc -l <"$MNT/errors")" 2
	text=$(cat "$probe"/{log,log.json,top,info,stats,args} "${probe%/*}"/{info,lines} "$MNT"/{errors,status})
	assert_eq "$(tr -d '\n\t -~' <<<"$text")" ''
}

test_real_use_is_within_the_default_limits() {
	local n readers=() descriptor line
	mount_calls
	mkdir "$ADD"/entry@{1..200} "$MNT/bin$FIXTURES/safety_many/many_*/entry"
	for n in {1..500}; do
		exec {descriptor}<"$ADD/entry@$((n % 200 + 1))/events"
		readers+=("$descriptor")
	done
	"$CALLS" add-one 3
	"$FIXTURES/safety_many"
	for descriptor in "${readers[@]}"; do
		read -r -u "$descriptor" line
		assert_contains "$line" ' a=3 b=100'
		exec {descriptor}<&-
	done
	assert has_value "$MNT/bin$FIXTURES/safety_many/many_*/entry/stats" sites 2000
	assert_lines "$(events "$MNT/bin$FIXTURES/safety_many/many_*/entry/log" | sort)" \
		'many_1999/entry n=2' 'many_7/entry n=1'
	rm "$MNT"/probes/*
}

test_buffer_memory_has_a_limit() {
	local cpus
	cpus=$(find "$TRACEFS/per_cpu" -maxdepth 1 -name 'cpu*' | wc -l)
	mount_calls -o "buffer=1M,memory=$((2 * cpus))M"
	mkdir "$ADD"/entry@{1,2}
	assert_refused ENOSPC mkdir "$ADD/entry@3"
	assert_contains "$REFUSAL" memory=
	rmdir "$ADD/entry@1"
	mkdir "$ADD/entry@3"
}

test_another_user_can_do_nothing() {
	local as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	mount_calls
	mkdir "$ADD/entry"
	chmod go+x "$STATE"
	assert_errno EACCES "${as[@]}" ls "$MNT"
	assert_errno EACCES "${as[@]}" cat "$MNT/status"
	assert_errno EACCES "${as[@]}" cat "$ADD/entry/log"
	assert_errno EACCES "${as[@]}" mkdir "$ADD/return"
	assert_errno EACCES "${as[@]}" rmdir "$ADD/entry"
	assert_eq "$(ls "$MNT/probes")" 1
}

test_a_missing_capability_and_a_container_without_tracefs_are_named() {
	assert_contains "$(refute setpriv --bounding-set=-sys_admin "$PROBEFS" "$MNT" 2>&1)" CAP_SYS_ADMIN
	mount -t tmpfs hidden /sys/kernel
	assert_contains "$(refute unshare --map-root-user --mount "$PROBEFS" "$MNT" 2>&1)" tracefs container
	umount /sys/kernel
	refute is_mounted "$MNT"
}
