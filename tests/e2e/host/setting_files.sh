# A probe's files under the tools that empty, remove, copy and save ordinary files.
source "$CHECKOUT/tests/lib/settings.sh"

fixtures() {
	build_calls
}

setup() {
	enter_probe
}

settings() {
	cat args filter scope stack enable by
}

set_all() {
	echo b >args
	echo 'b == 1' >filter
	echo "pid $$" >scope
	echo user >stack
	echo 0 >enable
	echo b >by
}

by_redirection() { : >"$1"; }
by_truncate() { truncate -s 0 "$1"; }
by_path() { perl -e 'truncate($ARGV[0], 0) or die' "$1"; }
by_copy() { cp /dev/null "$1"; }
by_silent_command() { /bin/true >"$1"; }
by_rm() { rm "$1"; }
by_find() { find . -name "$1" -delete; }

test_truncating_restores_the_default_of_every_setting() {
	local name
	set_all
	for name in by scope stack filter args enable; do
		: >"$name"
	done
	assert_lines "$(settings)" 'a b' 1
	"$CALLS" add-one 7
	assert_eq "$(fields log)" 'a=7 b=100'
}

# The call comes straight after, with no request to the mount in between.
test_each_way_of_emptying_works_at_once() { # needs: tools
	local way
	for way in by_{redirection,truncate,path,copy,silent_command,rm,find}; do
		echo 'a == 1' >filter
		"$way" filter
		"$CALLS" add-one 7
		assert_eq "$way: $(fields log)" "$way: a=7 b=100"
	done
	assert_silent cat filter "$MNT/errors"
}

test_emptying_a_one_file_probe_restores_its_args() { # needs: tools
	local way
	touch "$ADD/entry@one"
	exec 3<"$ADD/entry@one"
	for way in by_{redirection,truncate,path,copy}; do
		echo b >"$ADD/entry@one"
		"$way" "$ADD/entry@one"
		"$CALLS" add-one 7
		assert_eq "$way: $(head -n 1 "$ADD/entry@one" | fields)" "$way: a=7 b=100"
	done
}

test_a_later_write_outlasts_an_earlier_truncation() {
	echo 'a == 1' >filter
	exec 3>filter
	echo 'a == 1' >filter
	exec 3>&-
	is_undisturbed 1
}

test_opening_without_truncating_changes_nothing() {
	echo 'a == 1' >filter
	is_undisturbed 1
	touch filter args enable
	: >>filter
	: <>filter
	dd if=/dev/null of=filter conv=notrunc status=none
	: >scope
	rm events stats
	assert_refused EINVAL truncate -s 3 filter
	is_undisturbed 2
}

test_a_default_that_does_not_suit_is_refused() {
	echo first=a >args
	echo 'first == 1' >filter
	assert_refused EINVAL cp /dev/null args
	assert_contains "$REFUSAL" 'do not suit filter'
	assert_refused EINVAL rm args
	assert_eq "$(<args)" first=a
}

test_the_same_setting_in_another_mount_is_no_other_writer() {
	local other=$TMP/other/bin$CALLS/add/entry
	MNT=$TMP/other mount_probefs
	mkdir "$other"
	exec 3>>"$other/args"
	echo first=a >args
	echo 'first == 1' >filter
	assert_refused EINVAL cp /dev/null args
}

test_rm_r_does_not_pass_through_the_defaults() {
	echo first=a >args
	echo 'first == 1' >filter
	cd "$TMP" || return
	rm -r "$ADD/entry"
	assert_silent cat "$MNT/errors"
	assert_silent ls "$MNT/probes"
}

# in_pieces FILE PIECE...: a write for each, carrying on after a failure.
in_pieces() {
	local piece status=0
	for piece in "${@:2}"; do
		printf '%b' "$piece" || status=$?
	done >"$1"
	return "$status"
}

test_a_setting_refused_in_pieces_leaves_the_old_one() {
	local before
	set_all
	before=$(settings)
	assert_refused EINVAL in_pieces filter 'b == 2\n' 'nonesuch == 1\n' 'b == 3\n'
	assert_refused EINVAL in_pieces filter 'b == 2 &&\n' ' b == 3\n'
	assert_contains "$REFUSAL" 'a line at a time'
	assert_refused E2BIG in_pieces filter 'b == 2\n' "$(printf '%20000s' '')"
	assert_refused EINVAL in_pieces args 'a b\n' 'nonesuch\n' 'again=a\n'
	assert_refused EINVAL in_pieces by 'tid\n' 'nonesuch\n' 'cpu\n'
	assert_refused EINVAL in_pieces enable '1\n' 'maybe\n' '1\n'
	assert_refused EINVAL in_pieces stack '\n' 'sideways\n'
	assert_refused EINVAL in_pieces scope '\n' 'process 1\n'
	assert_eq "$(settings)" "$before"
}

test_a_switch_that_is_held_open_outlives_a_mistake() {
	exec 3>enable
	echo 0 >&3
	refute eval 'echo maybe >&3' 2>/dev/null
	assert_eq "$(<enable)" 0
	echo 1 >&3
	assert_eq "$(<enable)" 1
}

test_a_valid_setting_in_pieces_is_accepted() {
	in_pieces filter 'a == 1\n' '|| a == 2\n' 'b == 100\n'
	"$CALLS" add 4
	assert_eq "$(fields log)" "$(adds 1 2)"

	# Buffers end within an operator, and then with the text.
	printf '%509sa ==%510s3' '' '' >"$TMP/long"
	dd if="$TMP/long" of=filter bs=512 status=none
	"$CALLS" add 4
	assert_eq "$(fields log)" "$(adds 3 3)"
}

test_tar_and_rsync_save_every_file() { # needs: tools
	local name
	mkdir ../call "$TMP/untarred"
	cd ../call || return
	echo 'a == 1' >filter
	echo "pid $$" >scope
	echo user >stack
	echo a >by
	"$CALLS" add 3
	tar -cf "$TMP/archive" .
	tar -xf "$TMP/archive" -C "$TMP/untarred"
	rsync -a . "$TMP/synced"
	for name in args filter scope stack enable by top hist info stats log; do
		assert test -s "$name"
		assert_eq "$name $(stat -c %s "$name")" "$name $(wc -c < <(cat "$name"))"
		[[ $name != stats ]] || continue # it counts the readers of the log
		assert cmp "$name" "$TMP/untarred/$name"
		assert cmp "$name" "$TMP/synced/$name"
	done
	assert has_value "$TMP/untarred/stats" events 1
	assert has_value "$TMP/synced/stats" events 1

	touch ../entry@one
	assert_eq "$(stat -c %s ../entry@one.{args,stats} | xargs)" "4 $(wc -c < <(cat ../entry@one.stats))"
}

is_later() {
	echo "a == $((round++ % 9 + 1))" >filter
	(($(stat -c %Y filter) > $1))
}

test_a_change_of_the_same_size_has_a_later_time() {
	local round=0
	echo 'a == 0' >filter
	wait_until is_later "$(stat -c %Y filter)"
}

test_an_open_report_keeps_the_size_of_what_it_reads() { # needs: tools
	echo a >by
	"$CALLS" add 1
	assert_eq "$(python3 -c '
import os, subprocess, sys
top = open("top")
subprocess.run([sys.argv[1], "add", "3"])
print(os.fstat(top.fileno()).st_size, len(top.read()))' "$CALLS")" '4 4'
	assert_eq "$(stat -c %s top)" 12
}

test_cp_r_leaves_no_probe_with_other_settings() {
	echo 'a == 1' >filter
	cd "$ADD" || return
	assert_refused EINVAL cp -r entry entry@copy
	assert_contains "$REFUSAL" 'cannot be copied' mkdir
	assert_eq "$(ls "$MNT/probes")" 1

	mkdir entry@copy
	cp entry/{args,filter,scope,stack,by,enable} entry@copy
	"$CALLS" add 3
	assert_eq "$(fields entry@copy/log)" 'a=1 b=100'
}
