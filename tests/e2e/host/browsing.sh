# Looking around as a user does.
# needs: tools
# timeout: 600
source "$CHECKOUT/tests/lib/examples.sh"
source "$CHECKOUT/tests/lib/terminal.sh"

many_names() {
	seq -w 0 49999 | sed 's/.*/.type fn_&,@function; fn_&: nop; ret; .size fn_&,.-fn_&/' |
		"$CC" -shared -nostdlib -x assembler - -o "$OUT"
}

fixtures() {
	build_shop
	fixture many_names.so many_names
	fixture sites/names-g++ g++ -O2 -g sites/names.cc
}

has_nodes_at_most() {
	(($(value_of "$MNT/status" nodes) <= $1))
}

test_a_folder_of_50000_names() {
	local names part=fn_49 folder=$MNT/bin$FIXTURES/many_names.so
	names=$(seq -f 'fn_%05g' 0 49999)
	mount_probefs
	assert_eq "$(ls "$folder")" "$names"
	assert has_nodes_at_most 100
	# shellcheck disable=SC2012 # ls is what is tested
	assert_eq "$(ls -l "$folder" | sed -n 's/^drwx------ 1 root root 0 .* //p')" "$names"
	cd "$folder" || exit
	assert_eq "$(tree -i -L 1 --noreport)" $'.\n'"$names"
	assert_eq "$(find . -mindepth 1 -maxdepth 1 -printf '%M %f\n' | sed -n 's/^drwx------ //p' | sort)" "$names"
	# Entering a function takes a dozen requests, so only FULL=1 enters them all.
	[[ -z ${FULL:-} ]] || part=fn_
	assert_eq "$(find "$part"* -name info -printf '%h\n')" "$(grep "^$part" <<<"$names")"
	assert_contains "$(tree fn_49999)" info lines '6 directories, 2 files'
	wait_until has_nodes_at_most 25000
	open_terminal .
	terminal send-keys 'cat fn_' Tab Tab
	wait_for_screen 'Display all 50000 possibilities'
	terminal send-keys n 4999 Tab Tab
	wait_for_screen fn_49998/
	terminal send-keys 9 Tab i Tab Enter
	wait_for_screen 'function   fn_49999'
}

test_a_listing_does_not_outlive_its_file() {
	local folder=$MNT/bin$TMP/program
	cp "$FIXTURES/many_names.so" program
	mount_probefs
	cd "$folder" || exit
	assert_eq "$(echo fn_0000[78]/)" 'fn_00007/ fn_00008/'
	cp "$FIXTURES/manual/shop" "$TMP/new"
	mv "$TMP/new" "$TMP/program"
	assert_errno ENOENT stat fn_00007
	assert test -d charge

	# After a sweep only the folders linger, and for a moment: nothing can be read or made in them.
	cp "$FIXTURES/many_names.so" "$TMP/new"
	mv "$TMP/new" "$TMP/program"
	ls -l >"$TMP/long"
	cp "$FIXTURES/manual/shop" "$TMP/new"
	mv "$TMP/new" "$TMP/program"
	assert_errno ENOENT mkdir fn_49999/entry
	assert_lacks "$(assert ls)" fn_
	wait_until test ! -e fn_49999
}

test_a_probe_removed_by_number_is_forgotten() {
	local before
	mount_shop
	ls "$shopfs/charge" "$MNT/probes" >/dev/null
	before=$(value_of "$MNT/status" nodes)
	mkdir "$shopfs/charge/entry"
	cat "$shopfs"/charge/entry/{log,stats} >/dev/null
	rm "$MNT"/probes/*
	wait_until has_nodes_at_most "$before"
}

# assert_completes LINE KEYS...: what the command line reads after those keys.
assert_completes() {
	terminal send-keys C-u C-l "${@:2}" '%'
	wait_for_screen "# $1%"
}

assert_colons_complete() {
	terminal send-keys C-u "$(block_of docs/tools.md sh |
		sed "s,/usr/local/share/probefs,$CHECKOUT/contrib/bash,")" Enter
	assert_completes 'cd shop::Cart::label/' 'cd shop::Cart::l' Tab
	assert_completes 'cat shop::hidden/info ' 'cat shop::hi' Tab i Tab
	assert_completes 'cat shop\:\:Cart::label/' 'cat shop\:\:Cart::l' Tab
	assert_completes 'echo 0 >shop::hidden/entry@big/enable ' 'echo 0 >shop::hidden/entry@b' Tab en Tab
	# shellcheck disable=SC2016 # as typed
	assert_completes 'ls $PWD/shop::hidden/' 'ls $PWD/shop::hi' Tab
	assert_completes 'cat /proc/uptime ' 'cat /proc/upt' Tab
	assert_completes 'cd /proc/' 'cd /pro' Tab
}

test_names_with_colons_complete() {
	local folder=$MNT/bin$FIXTURES/sites/names-g++
	mount_probefs
	mkdir "$folder/shop::hidden/entry@big"
	open_terminal "$folder"
	terminal send-keys 'cat sho' Tab C Tab a Tab i Tab Enter
	wait_for_screen 'function   shop::Cart::add'
	assert_colons_complete
	terminal send-keys C-u 'source /usr/share/bash-completion/bash_completion' Enter
	assert_colons_complete
	assert_completes 'ls --almost-all ' 'ls --almo' Tab
	assert_lacks "$(<"$MNT/errors")" 'no function hidden' 'no function label'
}

test_info_lines_and_hist_fit_80_columns() {
	mount_shop
	mkdir "$shopfs/charge/call"
	"$shop"
	cat "$shopfs"/charge/{info,lines,call/hist} >shown
	assert_contains "$(<shown)" prototype usleep @
	# A path is as long as the checkout makes it.
	assert_silent sed -nE 's, /[^ ]+, PATH,; /.{81}/p' shown
}

test_less_follows_a_log() {
	mount_shop
	mkdir "$shopfs/charge/entry"
	open_terminal "$shopfs/charge/entry"
	terminal send-keys 'less +F log' Enter
	wait_for_screen 'Waiting for data'
	"$shop"
	wait_for_screen 'item="cake"'
	assert_eq "$(terminal capture-pane -pJ | grep charge/entry)" "$(<"$shopfs/charge/entry/log")"
	terminal send-keys C-c
	wait_for_screen '(END)'
	terminal send-keys q
	wait_until has_value "$shopfs/charge/entry/stats" readers 0
}
