# For tests that start in the folder of a probe on add().

source "$CHECKOUT/tests/lib/calls.sh"

enter_probe() {
	mount_calls
	mkdir "$ADD/entry"
	cd "$ADD/entry" || return
}

# is_undisturbed N: the filter `a == 1` is in force, and this is the Nth call that its history has.
is_undisturbed() {
	"$CALLS" add 3
	assert_eq "$(<filter)" 'a == 1'
	assert_eq "$(fields log | uniq -c | xargs)" "$1 a=1 b=100"
}
