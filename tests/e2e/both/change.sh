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
