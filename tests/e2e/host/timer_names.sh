# The names under timer/. A timer fires on the whole machine, so none is installed here.
source "$CHECKOUT/tests/lib/test.sh"

setup() {
	mount_probefs
	cd "$MNT/timer" || return
}

test_any_number_and_letter_case_names_a_timer() {
	local name
	assert_lines "$(LC_ALL=C ls)" 100ms 10s 1s 49hz 997hz 99hz
	assert_lines "$(tr -s ' ' <997Hz/info)" 'timer 997Hz' 'period 1003009 ns' \
		'fires once a period on each busy CPU, in whatever runs there' \
		"entry yes; it is a timer's only point"
	for name in 250ms 250MS 0.25s 0250ms; do
		assert_contains "$(<"$name/info")" ' 250000000 ns' 'once a period on the whole machine'
	done
	assert_contains "$(<1ms/info)" 'yes;'
	assert_lines "$(LC_ALL=C ls)" 100ms 10s 1s 49hz 997hz 99hz
}

test_a_malformed_name_is_refused_with_the_forms_that_exist() {
	local name
	assert_refused ENOENT mkdir hz/entry
	assert_contains "$REFUSAL" 'starts with a number' 99hz 1s 250ms
	for name in 99:3 500us:4 1.s:2 1e3hz:2 '1 s:2' 99hzz:3; do
		assert_refused EINVAL mkdir "${name%:*}/entry"
		assert_contains "$REFUSAL" "at column ${name#*:}: the unit must be hz, s or ms"
	done
	assert_refused EINVAL mkdir 0hz/entry
	assert_contains "$REFUSAL" 'cannot be 0'
	assert_refused ERANGE mkdir 99999999999999999999s/entry
	assert_contains "$REFUSAL" '365 days'
}

test_info_says_why_a_timer_is_too_fast() {
	assert_match "$(<10001hz/info)" 'entry +no: so many interrupts .* up to [0-9]+hz'
	assert_match "$(<0.9ms/info)" 'entry +no: .* write 1ms or more'
}

test_entry_is_the_only_point() {
	local point
	for point in return call line/1 offset/0; do
		assert_refused EOPNOTSUPP mkdir "1s/$point"
		assert_contains "$REFUSAL" '1s is a timer' 'use its entry'
	done
}
