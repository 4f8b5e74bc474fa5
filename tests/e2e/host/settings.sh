# How writes to a probe's files behave.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
}

setup() {
	mount_calls
	mkdir "$ADD/entry"
	cd "$ADD/entry" || return
}

# assert_records FIELDS: what the call add(7, 100) now leaves in an emptied log.
assert_records() {
	: >log
	"$CALLS" add-one 7
	assert_eq "$(fields log)" "$1"
}

test_defaults() {
	assert_eq "$(xargs <args)" 'a b'
	assert_eq "$(<enable)" 1
	assert_silent cat filter scope stack by
}

test_args_choose_order_name_and_type() {
	echo 'b first=a hex=b:x32' >args
	assert_eq "$(xargs <args)" 'b first=a hex=b:x32'
	assert_records 'b=100 first=7 hex=0x64'
}

test_args_take_raw_fetches() {
	local -A first_argument=([x86_64]=%di [aarch64]=%x0 [ppc64le]=%gpr3)
	local register=${first_argument[$(uname -m)]}
	echo "raw=$register:s32 arg2:u8" >args
	assert_records 'raw=7 arg2=100'
	mkdir "$BIN/greet/entry" "$ADD/return"
	echo "letter=+1($register):u8 rest=+2($register):string" >"$BIN/greet/entry/args"
	# shellcheck disable=SC2016 # the kernel's own variable
	echo 'sum=$retval:s32' >"$ADD/return/args"
	"$CALLS" add-one 7 greet ABCD
	assert_eq "$(fields "$BIN/greet/entry/log")" 'letter=66 rest="CD"'
	assert_eq "$(fields "$ADD/return/log")" sum=107
}

test_writes_on_one_open_file_add_up() {
	{
		echo b
		assert_records b=100
		echo a
	} >args
	assert_records 'b=100 a=7'
}

test_append_starts_from_the_current_value() {
	echo again=a >>args
	assert_records 'a=7 b=100 again=7'
	echo b >args
	echo a >>args
	assert_records 'b=100 a=7'
}

test_a_blank_line_restores_the_default() {
	echo b >args
	echo 'b < 9' >filter
	echo 0 >enable
	echo | tee filter args enable >/dev/null
	assert_records 'a=7 b=100'
}

test_a_bad_setting_fails_and_changes_nothing() {
	local state
	echo b >args
	"$CALLS" add 1
	state=$(definitions && kernel_state "$OWNER")
	assert_refused EINVAL put args 'a b:nonsense'
	assert_refused EINVAL put args 'a=('
	assert_refused EINVAL put args $'nonesuch\na'
	assert_refused EINVAL put enable maybe
	assert_refused EINVAL put filter 'b >'
	assert_refused EINVAL put scope 'process 1'
	assert_refused EINVAL put stack sideways
	assert_refused EINVAL put by nonesuch
	assert_eq "$(cat args enable filter scope stack by)" $'b\n1'
	assert_eq "$(definitions && kernel_state "$OWNER")" "$state"
	"$CALLS" add 1
	assert_lines "$(fields log)" b=100 b=100
}

test_an_unknown_variable_is_refused_with_those_that_exist() {
	mkdir "$BIN/scale/entry"
	refute put "$BIN/scale/entry/args" valeu
	assert_contains "$(<"$MNT/errors")" valeu value factor
}

test_untidy_input_means_the_same() {
	printf '\r\n  b\t\ta  \r\n\r\n' >args
	printf ' b==100 \r\n' >filter
	printf ' 1 \r\n' >enable
	assert_records 'b=100 a=7'
	printf b >args
	assert_records b=100
	printf 'USER\r\n' >stack
	assert_eq "$(<stack)" user
}

test_each_setting_that_shapes_events_clears_the_history() {
	local setting
	for setting in 'args b' 'filter b == 100' 'stack user' "scope pid $$"; do
		"$CALLS" add 1
		assert has_lines log 1
		echo "${setting#* }" >"${setting%% *}"
		assert_eq "$(<log)" ''
	done
}

test_enable_pauses_and_keeps_the_history() {
	"$CALLS" add-one 1
	echo 0 >enable
	assert_eq "$(<enable) $(value_of stats state)" '0 off'
	"$CALLS" add-one 9
	echo 1 >enable
	"$CALLS" add-one 2
	assert_eq "$(fields log)" "$(adds 1 2)"
}

test_a_disabled_probe_stays_so_through_a_change() {
	echo 0 >enable
	echo b >args
	assert_records ''
	echo 1 >enable
	assert_records b=100
}

test_truncating_the_log_clears_it() {
	"$CALLS" add 3
	assert_eq "$(stat -c %s log)" "$(wc -c < <(cat log))"
	: >log
	assert_eq "$(stat -c %s log log.json | xargs)" '0 0'
	"$CALLS" add-one 9
	assert_eq "$(fields log)" 'a=9 b=100'
}

test_stats() {
	local key
	"$CALLS" add 5
	exec 3<events 4<events.json
	for key in 'state on' 'events 5' 'lost 0' 'missed 0' 'sites 1' 'readers 2'; do
		assert_eq "${key% *} $(value_of stats "${key% *}")" "$key"
	done
	exec 3<&- 4<&-
	wait_until has_value stats readers 0
}
