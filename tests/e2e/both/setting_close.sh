# Which close of a setting is the last is read from /proc, which differs between kernels.
source "$CHECKOUT/tests/lib/settings.sh"

fixtures() {
	build_calls
}

setup() {
	enter_probe
}

test_the_default_waits_for_the_last_close() {
	echo 'a == 1' >filter
	is_undisturbed 1
	{
		is_undisturbed 2 >/dev/null
		/bin/true
		is_undisturbed 3 >/dev/null
		echo 'a == 2'
	} >filter
	assert_eq "$(<filter)" 'a == 2'

	# Whoever opened it hands it on and closes it.
	echo 'a == 1' >filter
	mkfifo "$TMP/go"
	exec 3>filter
	(read -r <"$TMP/go" && echo 'a == 2' >&3) &
	exec 3>&-
	is_undisturbed 1
	echo >"$TMP/go"
	wait $!
	assert_eq "$(<filter)" 'a == 2'

	: >filter
	"$CALLS" add-one 7
	assert_eq "$(fields log)" 'a=7 b=100'
}
