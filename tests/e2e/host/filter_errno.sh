# errno names as a filter's values.
source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	fixture values/errors "$CC" -O2 -g values/errors.c
}

setup() {
	mount_probefs
	cd "$MNT/bin$FIXTURES/values/errors" || return
}

# filter FILTER PROBE...
filter() {
	local probe
	for probe in "${@:2}"; do
		put "$probe/filter" "$1" || fail "$(<"$MNT/errors")"
	done
}

# results PROBE
results() {
	sed -E 's/.* ret=([^ ]*).*/\1/' "$1/log" | xargs
}

# The kernel can judge `ret`, but not `stack`.
test_results_of_every_width_in_the_kernel_and_in_the_daemon() {
	local wanted='ret == -ENOENT || ret==-ewouldblock || ret == - ENOTSUP || ret == EACCES || ret <= -ERESTARTSYS'
	local probe
	mkdir signed{8,16,32,64}/return{,@daemon}
	filter "$wanted" signed{8,16,32,64}/return
	filter "$wanted || stack == none" signed{8,16,32,64}/return@daemon
	"$FIXTURES/values/errors"
	for probe in return{,@daemon}; do
		assert_eq "$(results "signed8/$probe")" '-2 -11 13 -95'
		assert_lines "$(results "signed16/$probe" && results "signed32/$probe" && results "signed64/$probe")" \
			'-2 -11 13 -95 -512' '-2 -11 13 -95 -512' '-2 -11 13 -95 -512'
	done
	assert_contains "$(<signed8/return/info)" 'kernel filter: all'
	assert_contains "$(<signed8/return@daemon/info)" 'kernel filter: none'
	assert_eq "$(value_of signed8/return/stats records)" 4
}

test_fields_and_enums_keep_their_names_and_mistakes_are_named() {
	mkdir {named,positive}/return signed32/call
	filter 'ret == EPERM || ret == -EPERM || ret == -ENOENT' named/return
	filter 'ret == EIO && ret > 0' signed32/call
	filter 'ret == ENOENT' positive/return
	assert_refused EINVAL put signed32/call/filter 'ret == -ENOEMT'
	assert_contains "$REFUSAL" 'column 8: no errno is called ENOEMT' 'nearest names: ENOENT'
	assert_refused EINVAL put positive/return/filter 'ret == -ENOENT'
	assert_contains "$REFUSAL" 'this field is unsigned' ret:s32
	"$FIXTURES/values/errors"
	assert_eq "$(results named/return)" '-2 -13 EPERM'
	assert_eq "$(results signed32/call)" '2 13'
	assert_eq "$(results positive/return)" 2
}
