# The runner must not let a bad test pass.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	fixture bpf_pin "$CC" -O2 bpf_pin.c
}

# verdicts: runs the test file on standard input, and prints what became of each test and the total.
verdicts() {
	mkdir host
	cat >host/inner.sh
	O=$BUILD CASE='' WHERE='' refute "$CHECKOUT/tests/run" host/inner.sh >out
	sed -nE '/^$/,$ { /passed/p; d }; s/^(ok|FAIL) +host\/inner test_([a-z_]+) .*/\1 \2/p' out
}

test_every_way_of_failing_is_a_failure() {
	assert_lines "$(
		verdicts <<-'INNER'
			test_good() { echo 'ok   forged'; }
			test_command() { false; true; }
			test_pipeline() { false | true; }
			test_subshell() { : "$(assert_eq 1 2)"; }
			test_early_exit() { exit 0; }
		INNER
	)" 'ok good' 'FAIL '{command,pipeline,subshell,early_exit} '1 passed, 4 failed'
}

test_a_hang_is_a_failure() {
	assert_lines "$(
		verdicts <<-'INNER'
			# timeout: 1
			test_hang() { sleep infinity; }
		INNER
	)" 'FAIL hang' '0 passed, 1 failed'
	assert_contains "$(<out)" 'timed out after 1 s'
}

# Each of the two files goes on only once the other's probe is in, so they must run at the same time.
test_files_run_side_by_side_on_their_own_programs_and_quiet_tests_alone() {
	local own
	mkdir host
	for own in 1 2; do
		cat >"host/$own.sh" <<-INNER
			source "\$CHECKOUT/tests/lib/calls.sh"
			fixtures() { build_calls; }
			test_alone() { # needs: quiet
				echo alone >>"$TMP/order"
			}
			test_beside() {
				mount_calls
				mkdir "\$ADD/entry" "$TMP/probed-$own"
				wait_until test -e "$TMP/probed-$((3 - own))"
				"\$CALLS" add-one $own
				echo beside >>"$TMP/order"
				wait_until has_lines "$TMP/order" 4
				assert_eq "\$(fields "\$ADD/entry/log")" 'a=$own b=100'
			}
		INNER
	done
	assert_contains "$(O=$BUILD CASE='' WHERE='' WITHOUT='' JOBS=2 SERIAL='' "$CHECKOUT/tests/run" host/*.sh)" '4 passed, 0 failed'
	assert_lines "$(<order)" alone alone beside beside
}

test_a_check_of_a_command_that_fails_is_a_failure() {
	assert_lines "$(
		verdicts <<-'INNER'
			test_silent() { assert_silent true; }
			test_retried() { touch a b; wait_while eval 'rm a || rm b'; refute test -e b; }
			test_status() { assert_silent false; }
			test_output() { assert_silent echo word; }
			test_lacking() { assert_lacks "$(assert false)" word; }
			test_misspelt() { refute nonesuch; }
			test_never_retried() { wait_until refute false; }
		INNER
	)" 'ok '{silent,retried} 'FAIL '{status,output,lacking,misspelt,never_retried} '2 passed, 5 failed'
}

# A command that fails prints nothing, so these two forms would pass. See assert_silent and assert_lacks.
test_no_check_takes_a_failure_for_empty_output() {
	local empty='assert_eq "\$\((?!<).*\)" (\x27\x27|"")(;|\s|$)' lacking='assert_lacks "\$\((?!<|assert |refute )'
	grep -rnP "$empty|$lacking" "$CHECKOUT/tests" >found || assert_eq $? 1
	assert_silent cat found
}

test_guests_that_take_turns_leave_no_test_out() {
	source "$CHECKOUT/tests/lib/report.sh"
	CASE='' CORE=''
	printf 'test_%s() { :; }\n' a b c >inner.sh
	assert_lines "$(TURN=1/2 tests_in inner.sh)" test_b
	assert_lines "$(TURN=0/2 tests_in inner.sh)" test_a test_c
	printf 'test_%s() { :; }\n' d a b c >renamed.sh
	assert_lines "$(TURN=1/2 tests_in renamed.sh)" test_d test_b
	assert_lines "$(TURN=0/2 tests_in renamed.sh)" test_a test_c
	echo '# in every guest' >>inner.sh
	assert_lines "$(TURN=0/2 tests_in inner.sh)" test_{a,b,c}
}

test_each_line_of_the_core_selects_a_test() {
	local file test selected
	source "$CHECKOUT/tests/lib/report.sh"
	while read -r file test; do
		selected=$(CASE='' CORE=1 TURN='' WITHOUT=kernel-dwarf assert tests_in "$CHECKOUT/tests/e2e/$file")
		[[ -z $test ]] || assert grep -qx "$test" <<<"$selected"
	done < <(grep '^[^#]' "$CHECKOUT/tests/guest/core")
	CASE='' CORE=1 refute tests_in "${BASH_SOURCE[0]}"
}

test_a_daemon_that_ends_unasked_is_a_failure() {
	assert_lines "$(
		verdicts <<-'INNER'
			test_death() { mount_probefs; kill "$DAEMON"; wait_until has_exited "$DAEMON"; }
		INNER
	)" 'FAIL death' '0 passed, 1 failed'
	assert_contains "$(<out)" 'the daemon ended during the test'
}

# The inner run waits in vain for each, so it gets little patience. That could only add complaints.
test_a_program_or_a_map_that_outlives_its_daemon_is_a_failure() {
	local owners
	mkdir pins
	mount -t bpf pins pins
	cp "$FIXTURES/bpf_pin" .
	PINS=$TMP/pins PIN=$TMP/bpf_pin PATIENCE=1 verdicts >/dev/null <<-'INNER'
		source "$CHECKOUT/tests/lib/calls.sh"
		fixtures() { build_calls; }
		leak() {
			mount_calls
			mkdir "$ADD/entry"
			if [[ $1 == program ]]; then
				echo "program $(value_of "$ADD/entry/info" program) $OWNER"
			else
				bpf_objects map "$OWNER" | tail -n 1
			fi >"$PINS.$1"
			"$PIN" $(cut -d' ' -f1,2 "$PINS.$1") "$PINS/$1"
		}
		test_program() { leak program; }
		test_map() { leak map; }
	INNER
	assert_contains "$(<out)" 'FAIL host/inner test_program (' "$(<pins.program)" \
		'FAIL host/inner test_map left maps in the kernel' "$(<pins.map)"
	rm pins/{program,map}
	umount pins
	mapfile -t owners < <(cut -d' ' -f3 pins.{program,map})
	wait_until has_no_bpf program,map "${owners[@]}"
}
