# Layout, listings, and what a function's folder says.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	build_shared_calls
	fixture calls-nodebug "$CC" -O2 calls.c callees.c
}

setup() {
	mount_calls
}

test_top_level() {
	assert_lines "$(ls "$MNT")" bin errors events events.json help kernel module pid probes status timer tracepoint
	assert_silent ls -A "$MNT/probes"
	assert_eq "$(<"$MNT/errors")" ''
	assert_eq "$(<"/proc/$DAEMON/comm")" probefs
}

test_bin_shows_only_folders_programs_and_libraries() {
	mkdir -p files/folder
	cp "$CALLS" "$FIXTURES/shared/libcallees.so" files/
	printf '#!/bin/sh\n' >files/script
	chmod +x files/script
	: >files/empty
	mkfifo files/fifo
	assert_lines "$(ls -Ap "$MNT/bin$TMP/files")" calls/ folder/ libcallees.so/
	assert_errno ENOENT stat "$MNT/bin$TMP/files/script"
	assert_errno ENOENT stat "$MNT/bin$TMP/files/fifo"
}

test_bin_leaves_out_proc_sysfs_and_probefs() {
	assert_silent find "$MNT/bin" -maxdepth 1 -name proc -o -maxdepth 1 -name sys
	assert_errno ENOENT stat "$MNT/bin/proc/self"
	assert_errno ENOENT stat "$MNT/bin/sys/kernel"
	assert_errno ENOENT stat "$MNT/bin$MNT/bin"
}

test_symlinks_stay_inside_the_mount() {
	ln -s "$CALLS" absolute
	ln -s "../../../../../../../../..$CALLS" climbing
	ln -s . loop
	assert test -L "$MNT/bin$TMP/absolute"
	assert_eq "$(realpath "$MNT/bin$TMP/absolute")" "$BIN"
	assert_eq "$(realpath "$MNT/bin$TMP/climbing")" "$BIN"
	assert_lines "$(find "$MNT/bin$TMP" -mindepth 1 -printf '%P\n' | sort)" absolute climbing loop
	mkdir "$MNT/bin/$TMP/absolute/add/entry"
	./absolute add 1
	assert_eq "$(fields "$ADD/entry/log")" 'a=0 b=100'
}

test_a_library_lists_its_defined_functions_once() {
	local library=$FIXTURES/shared/libcallees.so listed
	listed=$(ls "$MNT/bin$library")
	assert_silent uniq -d <<<"$listed"
	# Every exported function is there, and nothing that is imported or is not a function.
	assert_silent comm -13 <(echo "$listed") <(assert nm -Dj --defined-only "$library" | sort)
	assert_silent comm -23 <(echo "$listed") <(nm "$library" | awk '$2 ~ /[Tt]/ { print $3 }' | sort)
	assert_errno ENOENT stat "$MNT/bin$library/usleep"
	assert_errno ENOENT stat "$MNT/bin$library/sink"
}

test_a_function_folder_lists_only_installed_points() {
	assert_lines "$(ls -p "$ADD")" callees/ callers/ info line/ lines offset/ types/
	assert_silent find "$ADD/line" "$ADD/offset" -mindepth 1
	assert_errno ENOENT stat "$ADD/entry"
	mkdir "$ADD/entry" "$ADD/offset/0"
	touch "$ADD/return"
	assert_lines "$(ls -p "$ADD")" callees/ callers/ entry/ info line/ lines offset/ return types/
	assert_eq "$(ls "$ADD/offset")" 0
}

test_a_probe_folder_lists_its_files() {
	local common=(args by enable events events.json filter info log log.json match rate scope since stack stats
		summary summary.json top value)
	mkdir "$ADD/entry" "$ADD/call"
	assert_lines "$(ls -A "$ADD/entry")" "${common[@]}"
	assert_eq "$(ls -A "$ADD/call")" "$(printf '%s\n' "${common[@]}" hist | sort)"
	assert test -L "$ADD/entry/events"
	assert test -L "$ADD/entry/events.json"
}

test_recursive_tools_finish() {
	mkdir "$ADD/entry"
	"$CALLS" add 2
	assert_eq "$(grep -rl 'add/entry a=1 b=100' "$ADD")" "$ADD/entry/log"
	cp -r "$ADD" copy
	assert_eq "$(fields copy/entry/log)" "$(adds 0 1)"
	tar -C "$ADD" -cf archive entry
	assert_eq "$(tar -xOf archive entry/log | fields)" "$(adds 0 1)"
}

test_info_gives_prototype_place_address_and_source() {
	local address
	address=$(nm "$CALLS" | sed -n 's/^0*\(.*\) T add$/\1/p')
	assert_contains "$(<"$ADD/info")" 'int add(int a, int b)' "0x$address" DWARF \
		"callees.c:$(line_of callees.c 'int add(')"
	assert_match "$(<"$MNT/bin$FIXTURES/calls-nodebug/add/info")" 'symbol table|symtab'
}

test_lines_gives_number_variables_and_text() {
	local line
	line=$(line_of callees.c 'the product is known')
	assert_match "$(grep -E "^ *$line\\b" "$BIN/scale/lines")" 'product.*sink = product;'
}

test_probe_info_gives_the_kernels_definition() {
	local definition
	mkdir "$ADD/entry"
	definition=$(definitions | grep -o "probefs_$OWNER/[^ ]*")
	assert_contains "$(<"$ADD/entry/info")" "$definition"
}

test_probes_are_numbered_links_and_numbers_are_not_reused() {
	local first second
	mkdir "$ADD/entry"
	first=$(ls "$MNT/probes")
	assert_eq "$(realpath "$MNT/probes/$first")" "$ADD/entry"
	rmdir "$ADD/entry"
	touch "$ADD/entry"
	second=$(ls "$MNT/probes")
	assert test "$second" -gt "$first"
	assert_eq "$(realpath "$MNT/probes/$second")" "$ADD/entry"
}

test_rm_of_the_links_removes_every_probe() {
	mkdir "$ADD/entry" "$ADD/call"
	touch "$ADD/return"
	rm "$MNT"/probes/*
	assert_silent ls "$MNT/probes"
	assert_lines "$(ls "$ADD")" callees callers info line lines offset types
	assert_errno ENOENT stat "$ADD/entry"
	wait_until has_no_events
}

test_a_probe_outlives_its_file() {
	mkdir folder
	cp "$CALLS" folder/program
	local probe=$MNT/bin$TMP/folder/program/add/entry
	mkdir "$probe"
	folder/program add 2
	rm -r folder
	assert_eq "$(ls "$MNT/bin$TMP")" folder
	assert_eq "$(ls "$MNT/bin$TMP/folder")" program
	assert_eq "$(fields "$probe/log")" "$(adds 0 1)"
	assert_eq "$(value_of "$probe/stats" state)" stale
	rmdir "$probe"
}

test_a_replaced_program_makes_its_probe_stale() {
	local probe=$MNT/bin$TMP/program/add/entry
	cp "$CALLS" program
	mkdir "$probe"
	assert_eq "$(value_of "$probe/stats" state)" on
	cp "$FIXTURES/calls-nodebug" newer
	mv newer program
	assert_eq "$(value_of "$probe/stats" state)" stale
	rmdir "$probe"
	mkdir "$probe"
	./program add 1
	assert_match "$(fields "$probe/log")" '^arg1=0x0 arg2=0x64 [^'$'\n'']*$'
}
