# A function's callees/ and callers/ in programs, and what is said of inlined calls.
source "$CHECKOUT/tests/lib/browsing.sh"

# callers_of_one COUNT: so many functions, which all call `common`.
callers_of_one() {
	{
		echo '.type common,@function; common: ret; .size common,.-common'
		seq -w "$1" | sed 's/.*/.type fn_&,@function; fn_&: call common; ret; .size fn_&,.-fn_&/'
	} | "$CC" -shared -nostdlib -x assembler - -o "$OUT"
}

with_library() {
	mkdir -p "$OUT/lib"
	"$CC" -shared -fPIC -Wl,-soname,libown.so.1 "$1" -o "$OUT/lib/libown.so.1.2"
	ln -sf libown.so.1.2 "$OUT/lib/libown.so.1"
	"$CC" "$2" "$OUT/lib/libown.so.1" -o "$OUT/lost"
	# shellcheck disable=SC2016 # for the loader
	"$CC" "$2" "$OUT/lib/libown.so.1" -Wl,-rpath,'$ORIGIN/lib' -o "$OUT/finds"
}

fixtures() {
	fixture browse/calls "$CC" -O2 -g browse/calls.c
	fixture browse/plain "$CC" -O2 -fno-plt browse/calls.c
	fixture browse/stripped "$CC" -O2 -s -Wl,--export-dynamic-symbol={middle,leaf} browse/calls.c
	fixture browse/go build_go browse/calls.go
	fixture browse/go-stripped build_go '-ldflags=-s -w' browse/calls.go
	fixture browse/cxx g++ -O2 -g browse/calls.cc
	fixture browse/linked with_library browse/library.c browse/waits.c
	if has x86; then
		fixture browse/i386 "$CC" -m32 -O2 -g browse/calls.c
		fixture browse/many.so callers_of_one 300
	fi
}

setup() {
	mount_probefs
	cd "$MNT/bin$FIXTURES/browse" || exit
}

check_calls() {
	holds "$1/middle/callees" complain deep getppid helper leaf tail
	holds "$1/middle/callers" main
	holds "$1/helper/callees" deep
	holds "$1/helper/callers" middle
	holds "$1/deep/callers" helper middle
	holds "$1/leaf/callees"
	holds "$1/leaf/callers" middle second
	holds "$1/tail/callers" middle
	holds "$1/complain/callers" middle
	holds "$1/recurse/callees" recurse
	holds "$1/hooked/callers"
	holds "$1/sometimes/callers" first third
}

test_calls_tail_calls_cold_parts_and_inlined_calls() {
	check_calls calls
	holds 'calls/[fs]*[td]/callees' always leaf sometimes
}

test_a_32_bit_program() { # needs: x86
	assert_contains "$(nm "$FIXTURES/browse/calls")" middle.cold
	check_calls i386
}

test_without_dwarf() {
	holds plain/middle/callees complain deep getppid leaf tail
	holds plain/deep/callers middle
	holds stripped/middle/callees getppid leaf
	holds stripped/leaf/callers middle
}

test_go_and_cxx() {
	local program
	for program in go go-stripped; do
		holds "$program/main.middle/callees" main.helper main.leaf
		holds "$program/main.leaf/callers" main.helper main.middle
	done
	holds cxx/shop::Cart::add/callees 'shop::twice<int>'
	holds cxx/shop::twice/callers shop::Cart::add
}

test_a_link_leads_to_a_folder_that_takes_probes() {
	assert_eq "$(readlink calls/middle/callees/leaf)" ../../leaf
	assert_errno ENOENT stat calls/middle/callees/main
	mkdir calls/leaf/callers/second/entry
	"$FIXTURES/browse/calls"
	assert_eq "$(events calls/second/entry/log)" 'second/entry n=1'
}

test_a_link_to_an_import_leads_to_its_library() {
	assert_match "$(realpath -e calls/middle/callees/getppid)" "^$MNT/bin/.*/libc.so.6/getppid$"
	assert_eq "$(realpath -e linked/finds/main/callees/from_library)" \
		"$PWD/linked/lib/libown.so.1.2/from_library"
	holds linked/lost/main/callees from_library pause
	refute test -e linked/lost/main/callees/from_library

	LD_LIBRARY_PATH=$FIXTURES/browse/linked/lib "$FIXTURES/browse/linked/lost" &
	wait_until grep -q libc.so "/proc/$!/maps"
	wait_until test -d "$MNT/pid/$!/libown.so.1.2" -a -d "$MNT/pid/$!/libc.so.6"
	assert_lines "$(realpath -e "$MNT/pid/$!"/exe/main/callees/*)" \
		"$MNT/pid/$!"/{libown.so.1.2/from_library,libc.so.6/pause}
}

test_a_library_is_found_without_the_loaders_cache() {
	cd / && unmount_probefs
	[[ ! -e /etc/ld.so.cache ]] || mount --bind /dev/null /etc/ld.so.cache
	mount_probefs
	assert test -d "$MNT/bin$FIXTURES/browse/calls/middle/callees/getppid"
}

test_info_names_the_callers_if_all_calls_were_inlined() {
	assert_contains "$(unwrapped calls/always/info)" \
		$'\ncallers all direct calls were inlined, in first and second\n'
	assert_contains "$(unwrapped calls/helper/info)" 'callers all direct calls were inlined, in middle'
	assert_lacks "$(assert cat calls/{sometimes,leaf}/info)" callers
}

test_a_probe_that_misses_inlined_calls_says_so() { # needs: tools
	local unseen='it will not see the calls that were inlined in' path=bin$FIXTURES/browse/calls
	local remedy='entry sees those too, or probe a caller'
	cd calls || exit
	assert_eq "$(on_a_terminal 'mkdir always/call')" \
		"probefs: $path/always/call: $unseen first and second; $remedy"
	assert_eq "$(on_a_terminal 'touch sometimes/return')" \
		"probefs: $path/sometimes/return: $unseen first; $remedy"
	assert_contains "$(on_a_terminal 'head -c0 always/call.live')" "$unseen first and second"
	assert_contains "$(on_a_terminal 'mkdir always/graph')" "always/graph: $unseen first and second"
	assert_silent on_a_terminal 'mkdir always/entry leaf/call'
	assert_silent cat "$MNT/errors"

	cd / && unmount_probefs
	mount_probefs -o noexplain
	assert_silent on_a_terminal "mkdir $MNT/$path/always/call"
}

test_a_folder_that_lacks_something_says_so_once() { # needs: tools
	assert_contains "$(on_a_terminal 'ls stripped/leaf/callers')" 'names were stripped' 'with -g'
	assert_contains "$(on_a_terminal 'ls linked/lost/main/callees')" 'library was not found'
	assert_contains "$(on_a_terminal 'ls plain/always/callers')" 'only DWARF shows those that were inlined'
	assert_eq "$(on_a_terminal 'find plain -name nothing' | grep -c 'are not known; build it')" 1
	assert_silent on_a_terminal 'find calls/middle -name nothing'
}

test_walks_end_without_errors() { # needs: tools
	assert_eq "$(find calls -lname '*/leaf' | sort | xargs)" \
		'calls/middle/callees/leaf calls/second/callees/leaf'
	assert_silent cp -r calls "$TMP/copy"
	assert_eq "$(<"$TMP/copy/take/types/order")" "$(<calls/take/types/order)"
	assert test -f "$TMP/copy/main/callees/middle/callees/leaf/info"
	assert_eq "$(grep -rl 'struct order {' calls 2>&1)" calls/take/types/order
	assert_contains "$(ls -R calls 2>&1)" $'calls/leaf/callers:\nmiddle\nsecond\n'
	assert_contains "$(tree calls)" 'leaf -> ../../leaf'
	assert_silent cat "$MNT/errors"
}

read_calls_of_the_parsers() {
	local parser
	for parser in $(pgrep -P "$DAEMON"); do
		cat "/proc/$parser/io"
	done | awk '$1 == "syscr:" { sum += $2 } END { print sum }'
}

# The code is read with a call for each function, so a second pass through it would show.
test_the_code_is_read_once_for_all_callers() { # needs: x86 tools
	local before
	assert_eq "$(find many.so/common/callers -type l -printf '%l\n')" "$(seq -f ../../fn_%03g 300)"
	before=$(read_calls_of_the_parsers)
	assert test "$before" -gt 300
	assert_silent find many.so/fn_00?/callers -mindepth 1
	assert test $(($(read_calls_of_the_parsers) - before)) -lt 300
}

test_instances_are_found_after_many_look_ups() {
	for _ in {1..210}; do
		: cxx/main/callees/*
	done
	holds cxx/shop::twice/callers shop::Cart::add
}

test_a_glob_that_matches_too_many_lists_nothing() { # needs: tools
	cd / && unmount_probefs
	mount_probefs -o max_sites=4
	assert_match "$(on_a_terminal "ls $MNT/bin$FIXTURES/browse/calls/'*'/callees")" \
		'^probefs: .*matches more than 4 functions.*max_sites=$'
}
