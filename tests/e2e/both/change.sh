# Filters in the kernel, and settings that change under a reader.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

# With the daemon stopped, a ring this small keeps the wanted hits only if no others enter it.
test_the_kernel_rejects_what_it_can() {
	mount_calls -o buffer=16K
	mkdir "$ADD/entry"
	echo 'a < 2 && comm == "calls"' >"$ADD/entry/filter"
	kill -STOP "$DAEMON"
	"$CALLS" add 5000
	kill -CONT "$DAEMON"
	assert_eq "$(fields "$ADD/entry/log")" "$(adds 0 1)"
	assert_eq "$(value_of "$ADD/entry/stats" lost)" 0
}

test_settings_change_under_a_reader_with_no_event_doubled_or_lost() {
	local reader caller setting seen value
	mount_calls
	mkdir "$ADD/entry"
	follow "$ADD/entry" out
	reader=$!
	"$CALLS" add-until "$TMP/stop" >made &
	caller=$!
	for setting in 'args a' 'filter a >= 0' 'stack user' "scope pid $caller" stack scope 'args a c=b'; do
		mapfile -t seen <out
		wait_until has_lines out $((${#seen[@]} + 5))
		read -r setting value <<<"$setting"
		echo "$value" >"$ADD/entry/$setting"
	done
	wait_until grep -q c=100 out
	: >stop
	wait "$caller"
	rmdir "$ADD/entry"
	wait "$reader"
	assert_eq "$(cut -d' ' -f6 out)" "$(seq -f a=%g 0 $(($(<made) - 1)))"
	assert_lines "$(sed -E 's/.* a=[0-9]+/a/; s/=.*//' out | uniq)" 'a b' a 'a stack' a 'a c'
}

has_counted() {
	(($(value_of "$ADD/entry@hist/hist" count) >= $1))
}

# A change of `by` leaves `hist` alone, and the other settings leave `top` alone.
test_each_hit_is_counted_once_while_settings_change() {
	local caller setting probe name value made
	mount_calls
	mkdir "$ADD"/entry@{top,hist}
	echo b >"$ADD/entry@top/by"
	echo a >"$ADD/entry@hist/value"
	"$CALLS" add-until "$TMP/stop" >made &
	caller=$!
	for setting in 'top args b a' 'hist by b' 'top enable summary' 'top filter a >= 0' 'hist enable summary' \
		'hist by' 'top stack user' 'top filter stack !~ "*nowhere*"' 'top enable 1' 'top filter'; do
		wait_until has_counted $(($(value_of "$ADD/entry@hist/hist" count) + 5))
		read -r probe name value <<<"$setting"
		echo "$value" >"$ADD/entry@$probe/$name"
	done
	: >stop
	wait "$caller"
	made=$(<made)
	assert_eq "$(<"$ADD/entry@top/top")" "$made 100"
	assert_eq "$(value_of "$ADD/entry@hist/hist" count)" "$made"
	assert_eq "$(value_of "$ADD/entry@hist/hist" sum)" $((made * (made - 1) / 2))
}
