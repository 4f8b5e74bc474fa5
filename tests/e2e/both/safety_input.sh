# Hostile files and names.
# needs: tools
source "$CHECKOUT/tests/lib/safety.sh"

fixtures() {
	build_calls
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
	assert_lacks "$(assert ls "$MNT/bin$STATE")" mnt
	assert_refused ENODATA mkdir "$MNT/bin$TMP/files/program/add/line/+1"
	assert_refused ENOENT put "$ADD/entry/scope" "cgroup $MNT/kernel"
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
	assert_silent tr -d '\n\t -~' <<<"$text"
}
