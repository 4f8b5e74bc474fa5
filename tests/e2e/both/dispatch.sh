# Probes that share an event and its program are told apart.
source "$CHECKOUT/tests/lib/sites.sh"

fixtures() {
	fixture sites/returns "$CC" -O0 -g -fPIE -pie sites/returns.c
}

test_returns_share_events_and_find_the_programs_variables() {
	use_aslr
	mount_probefs
	cd "$MNT/bin$BUILT/returns" || return
	mkdir 'step_*/return'
	echo ret level >'step_*/return/args'
	"$BUILT/returns"
	assert_lines "$(events 'step_*/return/log')" 'step_1/return ret=1 level=10' \
		'step_2/return ret=2 level=20' 'step_3/return ret=3 level=30' \
		'step_4/return ret=4 level=40' 'step_5/return ret=5 level=50'
	assert_eq "$(grep -c '^event ' 'step_*/return/info')" 2
}
