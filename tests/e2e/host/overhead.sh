# A probe costs its target in proportion to the calls of its function, or the guard steps in.
source "$CHECKOUT/tests/lib/safety.sh"
source "$CHECKOUT/tests/lib/sites.sh"

# With -rdynamic anybody may call the functions, so their callers are not known.
fixtures() {
	local framed=(-O2 -g -fno-omit-frame-pointer -pthread)
	fixture sites/endings-exported gcc "${framed[@]}" -rdynamic sites/endings.c
	has x86 || return 0
	fixture sites/endings gcc "${framed[@]}" sites/endings.c
	fixture sites/endings-fixed gcc "${framed[@]}" -fno-pie -no-pie sites/endings.c
	fixture sites/loops gcc "${framed[@]}" -momit-leaf-frame-pointer -fcf-protection=none sites/loops.c
	fixture sites/loops-exported gcc "${framed[@]}" -rdynamic sites/loops.c
}

# enter PROGRAM FUNC/POINT...: installs the probes, and leaves the program waiting for `tell`.
enter() {
	cd "$MNT/bin$BUILT/$1" || return
	mkdir "${@:2}" || fail "$(<"$MNT/errors")"
	start_calls "$BUILT/$1"
}

# hits PROBE: its events without notices and durations.
hits() {
	grep -v '^#' "$1/log" | cut -d' ' -f5- | sed -E 's/ duration=[0-9]+//'
}

# traps PROBE: the hits that gave a record, and the idle ones.
traps() {
	awk '$1 == "records" || $1 == "idle" { sum += $2 } END { print sum }' "$1/stats"
}

# The guard acts on a share of a CPU, and on a busy machine a flood gets only a small one.
mount_with_small_budget() {
	mount_probefs -o max_overhead=1
}

# For three of the guard's periods.
is_asleep() {
	local before
	before=$(wake_ups)
	sleep 0.3
	[[ $(wake_ups) == "$before" ]]
}

test_a_helpers_other_callers_pay_nothing() { # needs: x86
	local build
	mount_probefs
	for build in endings endings-fixed; do
		enter "$build" api_plain/{return,call} 'api_*/call'
		tell helper 5000 apis 2
		saw api_plain/return ret 1010 1011
		assert_lines "$(hits api_plain/call)" 'api_plain/call n=0 ret=1010' 'api_plain/call n=1 ret=1011'
		assert_lines "$(hits 'api_*/call')" \
			api_{'plain/call n=0 ret=1010','void/call n=0','checked/call n=0 ret=-1','quiet/call n=0 ret=2040'} \
			api_{'plain/call n=1 ret=1011','void/call n=1','checked/call n=1 ret=1031','quiet/call n=1 ret=2041'}
		assert_eq "$(traps api_plain/return) $(traps 'api_*/call')" '2 8'
		assert_contains "$(<'api_*/call/info')" 'left out: api_unused has no return to probe'
		stop_calls
	done
	assert_refused EPERM mkdir api_unused/return
	assert_contains "$REFUSAL" 'not exported' 'address is never taken'
}

test_callers_stand_in_only_if_they_see_every_return_and_no_more() { # needs: x86
	local build
	mount_probefs
	for build in endings endings-fixed; do
		enter "$build" {pointed_at,in_table,jumped_to,sometimes,through_pointer}/return
		tell others 2
		saw pointed_at/return ret 2060 2060 2061 2061
		saw in_table/return ret 2070 2070 2071 2071
		saw jumped_to/return ret 2080 2081 2081 2082
		counted sometimes/return 1
		saw through_pointer/return ret 2060 2061
		stop_calls
	done
}

test_a_site_in_the_caller_has_the_functions_stack() { # needs: x86
	mount_probefs
	enter endings api_plain/return
	put api_plain/return/stack user
	tell apis 1
	assert_match "$(<api_plain/return/log)" ';call_apis;api_plain"$'
	stop_calls

	enter loops last/entry
	put last/entry/stack user
	tell walk 3
	assert_match "$(<last/entry/log)" ';(main|run[^;]*);walk;last"$'
}

test_one_address_is_one_breakpoint() {
	mount_probefs
	enter endings-exported 'api_[pvcu]*/'{return,call}
	tell helper 7 apis 2
	assert_lines "$(hits 'api_[pvcu]*/return')" \
		api_{'plain/return ret=1010',void/return,'checked/return ret=-1'} \
		api_{'plain/return ret=1011',void/return,'checked/return ret=1031'}
	assert_lines "$(hits 'api_[pvcu]*/call')" \
		api_{'plain/call n=0 ret=1010','void/call n=0','checked/call n=0 ret=-1'} \
		api_{'plain/call n=1 ret=1011','void/call n=1','checked/call n=1 ret=1031'}
	for point in return call; do
		assert_eq "$(value_of "api_[pvcu]*/$point/stats" sites)" \
			"$(grep -o ':0x[0-9a-f]*$' "api_[pvcu]*/$point/info" | sort -u | wc -l)"
		! has x86 || assert has_value "api_[pvcu]*/$point/stats" idle 7
		assert has_value "api_[pvcu]*/$point/stats" records 6
	done
}

test_the_guard_takes_out_a_busy_helpers_returns() {
	local probe='api_[pcq]*/call' notice
	mount_with_small_budget
	enter endings-exported "$probe" api_plain/return
	tell apis 1 flood 1
	wait_until has_value "$probe/stats" state stale
	wait_until has_value api_plain/return/stats state stale

	notice=$(grep '^# notice' "$probe/log")
	assert_contains "$notice" 'every call of api_plain,' 'the returns after a tail call of api_checked;' max_overhead=
	assert_lacks "$notice" api_quiet
	assert_eq "$(sed -n 's/^reason //p' "$probe/stats")" "${notice#'# notice '}"
	assert_eq "$(sed -n 's/^{"notice":"\(.*\)"}$/\1/p' "$probe/log.json")" "${notice#'# notice '}"
	assert_contains "$(<api_plain/return/log)" '# notice ' 'every call of api_plain;'

	# The flood goes on, and causes no more traps.
	local before
	before=$(traps api_plain/return)
	: >"$probe/log"
	tell apis 2
	assert_lines "$(hits "$probe")" 'api_checked/call n=0 ret=-1' api_quiet/call\ {'n=0 ret=2040','n=1 ret=2041'}
	assert_eq "$(traps api_plain/return)" "$before"
	assert_lacks "$(assert cat "$probe/info")" busy_helper

	tell flood 0
	put "$probe/enable" 1
	put api_plain/return/enable 1
	: >"$probe/log"
	: >api_plain/return/log
	tell apis 1
	assert has_value "$probe/stats" state on
	assert_lines "$(hits "$probe")" api_{'plain/call n=0 ret=1010','checked/call n=0 ret=-1','quiet/call n=0 ret=2040'}
	saw api_plain/return ret 1010
}

test_the_guard_takes_out_a_span_whose_start_is_busy() {
	local probe=api_quiet/entry before
	mount_with_small_budget
	enter endings-exported "$probe"
	put "$probe/since" "$PWD/api_plain/return"
	tell helper 7 apis 1
	assert_eq "$(hits "$probe")" 'api_quiet/entry n=0'
	assert test "$(value_of "$probe/stats" idle)" -ge 7
	tell flood 1
	wait_until has_value "$probe/stats" state stale
	assert_contains "$(<"$probe/log")" 'No longer seen: every span;'
	before=$(traps "$probe")
	tell apis 1 flood 0
	assert_eq "$(traps "$probe")" "$before"

	put "$probe/enable" 1
	: >"$probe/log"
	tell apis 1
	assert_eq "$(hits "$probe")" 'api_quiet/entry n=0'
}

test_the_guard_counts_hits_outside_the_scope() {
	mount_with_small_budget
	new_cgroup
	enter endings-exported 'api_[pq]*/return'
	put 'api_[pq]*/return/scope' "cgroup $CGROUP"
	tell helper 7
	assert has_value 'api_[pq]*/return/stats' idle 7
	tell flood 1
	wait_until has_value 'api_[pq]*/return/stats' state stale
	tell flood 0
	in_cgroup "$CGROUP" "$BUILT/endings-exported" apis 1
	assert_contains "$(<'api_[pq]*/return/log')" 'No longer seen: every call of api_plain;'
	assert_lines "$(hits 'api_[pq]*/return')" 'api_quiet/return ret=2040'
	wait_until is_asleep
}

test_the_budget_is_a_mount_option() {
	mount_probefs -o max_overhead=100000%
	enter endings-exported api_plain/return
	tell flood 1
	# Several times what the default allows.
	local enough=100000
	[[ -z ${GUEST:-} ]] || enough=20000
	wait_until eval "((\$(value_of api_plain/return/stats idle) > $enough))"
	tell flood 0 apis 1
	assert has_value api_plain/return/stats state on
	assert_lines "$(hits api_plain/return)" 'api_plain/return ret=1010'
}

test_a_loops_passes_cost_nothing() { # needs: x86
	assert_match "$(objdump --disassemble=last "$BUILT/loops")" $'\tj[a-z]+ +[0-9a-f]+ <last>'
	mount_probefs
	enter loops last/{entry,call} spin/entry
	# shellcheck disable=SC2016 # for probefs
	put last/entry/args 'f seventh sink slot=$stack1:s32 raw=+8(%sp):s32 back=$stack0:x64 ip=%ip:x64'
	tell walk 5 walk 60000 spin 1 spin 0 jump 0
	assert_lines "$(hits last/entry | sed 's/ back=.*//')" \
		last/entry\ f={5,60000}' seventh=77 sink=0 slot=77 raw=77'
	[[ $(tail -n 1 last/entry/log) =~ back=(.*)\ ip=(.*) ]]
	assert_eq $((BASH_REMATCH[1] - BASH_REMATCH[2])) 5
	saw last/call f 5 60000
	counted spin/entry 2
	assert_eq "$(traps last/entry) $(traps last/call) $(traps spin/entry)" '2 2 2'
}

test_the_guard_takes_out_a_busy_loop() { # needs: x86
	local probe='[sa][pf][it][ne]*/entry' # spin, spin_by_jump, spin_thread and after_nop
	mount_probefs
	enter loops-exported "$probe"
	tell nop 3 spin 1
	wait_until has_value "$probe/stats" state stale
	tell nop 3 spin 0
	assert_contains "$(grep '^# notice' "$probe/log")" 'over 10% of a CPU' 'every call of spin;'
	assert_lines "$(hits "$probe" | cut -d' ' -f1)" {after_nop,spin_thread,spin,after_nop}/entry
}

test_switching_in_mid_loop_neither_swallows_nor_invents_a_call() { # needs: x86
	mount_probefs -o max_overhead=100000
	enter loops-exported converse/entry spin/entry
	tell begin 0 pass 3 end 0
	counted converse/entry 1

	tell begin 0 pass 2
	put converse/entry/enable 0
	tell end 0 begin 0
	put converse/entry/enable 1
	tell pass 2 end 0
	counted converse/entry 2

	tell begin 0 pass 2
	put converse/entry/filter 'tid != 0'
	tell pass 2 end 0 begin 0 end 0
	assert has_value converse/entry/stats events 4

	# This loop is nearly always in a trap, so it is caught between two sites.
	for _ in 1 2 3; do
		tell spin 1
		put spin/entry/enable 0
		tell spin 0 spin 1
		put spin/entry/enable 1
		put spin/entry/filter 'tid != 0'
		tell spin 0
	done
	assert has_value spin/entry/stats events 3
}

test_passes_lose_nothing_while_the_daemon_is_stopped() { # needs: x86
	mount_probefs -o buffer=8K,max_overhead=100000
	enter loops-exported converse/entry
	tell begin 0
	counted converse/entry 1
	for passes in 2000 2001 2002 2003; do
		kill -STOP "$DAEMON"
		tell pass "$passes"
		kill -CONT "$DAEMON"
		assert has_value converse/entry/stats events 1
	done
	tell end 0 begin 0 end 0
	assert has_value converse/entry/stats events 2
	assert has_value converse/entry/stats lost 0
}
