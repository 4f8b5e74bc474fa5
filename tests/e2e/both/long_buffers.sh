# Buffers of 16 KiB take a wider scratch, which each part of a program has to get past the verifier.
source "$CHECKOUT/tests/lib/test.sh"
source "$CHECKOUT/tests/lib/strings.sh"

fixtures() {
	fixture values/buffers "$CC" -O2 -g values/buffers.c
}

# probe PROBE [SETTING TEXT]...
probe() {
	local probe=$1
	mkdir "$probe"
	shift
	while (($#)); do
		put "$probe/$1" "$2"
		shift 2
	done
}

# shown PROBE: its events' fields, without durations and stacks.
shown() {
	runs "$1/log" | sed 's/ \?duration=.*//'
}

test_long_buffers_pass_through_calls_spans_filters_and_summaries() {
	local bin=$MNT/bin$FIXTURES/values/buffers
	hide_debug_files
	mount_probefs
	probe "$bin/give_long/call" stack user \
		args 'a=first:string[20000] b=second:string[count] c=out.second:string[20000]' \
		filter 'b ~ "*ff*f" && a != b'
	probe "$bin/take/call" args 'buffer:string[ret]' filter 'buffer ~ "[a-d]*"' by buffer
	probe "$bin/finish/entry" since "bin$FIXTURES/values/buffers/give_long/entry" \
		args 'start.second:string[20000]'
	[[ ! -v GUEST ]] || probe "$MNT/kernel/vfs_read/call" args 'text=arg2:string[ret] ret:s64' \
		filter 'comm == "buffers" && (text ~ "one????" || text ~ "e*" || ret < 0)'
	"$FIXTURES/values/buffers"
	assert_lines "$(shown "$bin/give_long/call")" 'a="16384e" b="16384f" c="16384f"...' \
		'a="4e" b="4f" c="16384f"...'
	assert_lines "$(shown "$bin/take/call")" 'buffer="3a" ret=3' 'buffer="16384d" ret=16384'
	assert_contains "$(shorten <"$bin/take/call/top")" '"3a"' '"16384d"'
	assert_lines "$(shown "$bin/finish/entry")" 'start.second="16384f"...'
	[[ ! -v GUEST ]] || assert_lines "$(shown "$MNT/kernel/vfs_read/call")" 'text="one\x00two" ret=7' \
		'text=? ret=-9' 'text="16384e" ret=16384' 'text=? ret=-9'
}
