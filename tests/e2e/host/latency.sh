# Durations and their histogram.
source "$CHECKOUT/tests/lib/calls.sh"

fixtures() {
	build_calls
	fixture sites/confined gcc -O2 -g sites/confined.c
}

setup() {
	mount_calls
	NAP=$BIN/nap/call
}

durations() {
	sed -n 's/.* duration=//p' "$1/log"
}

test_duration_lies_between_the_sleep_and_the_callers_clock() {
	local said before after duration
	mkdir "$NAP"
	said=$("$CALLS" print clock nap 30 print clock)
	read -r before after <<<"${said//$'\n'/ }"
	assert_match "$(events "$NAP/log")" '^nap/call milliseconds=30 result=30 ret=30 duration=[0-9]+$'
	duration=$(durations "$NAP")
	assert test 30000000 -le "$duration" -a "$duration" -le $((${after/./} - ${before/./}))
}

test_hist_agrees_with_the_events() {
	local sorted rank reported
	mkdir "$NAP"
	# shellcheck disable=SC2046 # a word each
	"$CALLS" $(printf 'nap 0 %.0s' {1..60}) $(printf 'nap 2 %.0s' {1..35}) $(printf 'nap 20 %.0s' {1..5})
	mapfile -t sorted < <(durations "$NAP" | sort -n)
	assert_lines "$(head -n 6 "$NAP/hist" | cut -d' ' -f1)" count min p50 p90 p99 max
	assert_eq "$(value_of "$NAP/hist" count)" 100
	assert_eq "$(value_of "$NAP/hist" min)" "${sorted[0]}"
	assert_eq "$(value_of "$NAP/hist" max)" "${sorted[99]}"
	# In bounded memory a percentile is an estimate; it must be within 5% of its neighbours.
	for rank in 50 90 99; do
		reported=$(value_of "$NAP/hist" "p$rank")
		assert test $((sorted[rank - 1] * 95 / 100)) -le "$reported" -a \
			"$reported" -le $((sorted[rank] * 105 / 100))
	done
}

test_hist_counts_what_passes_the_filter() {
	mkdir "$NAP"
	assert_eq "$(value_of "$NAP/hist" count)" 0
	"$CALLS" nap 0
	echo 'ret < 0' >"$NAP/filter"
	"$CALLS" nap 0 fail 1 nap 1 fail 2
	assert_eq "$(value_of "$NAP/hist" count)" 2
}

test_hist_counts_more_calls_than_the_history_holds() {
	unmount_probefs
	mount_calls -o history=64K
	mkdir "$ADD/call"
	"$CALLS" add 20000
	assert_eq "$(value_of "$ADD/call/hist" count)" 20000
}

# The kernel follows at most 64 pending uretprobes in a thread, so the innermost calls go unseen.
test_returns_that_the_kernel_skips_are_counted() {
	local nest=$MNT/bin$FIXTURES/sites/confined/nest/call depth
	mkdir "$nest"
	assert_match "$(<"$nest/info")" $'\n  r:'
	"$FIXTURES/sites/confined" 100
	assert_eq "$(timeless "$nest/log")" "$(for depth in {37..100}; do echo "depth=$depth ret=${depth}0"; done)"
	assert_eq "$(value_of "$nest/stats" unpaired)" 36
}

test_return_instructions_have_no_such_limit() {
	local depth
	mkdir "$BIN/descend/call"
	"$CALLS" descend 100
	assert_eq "$(timeless "$BIN/descend/call/log")" "$(for depth in {1..100}; do echo "depth=$depth ret=${depth}0"; done)"
}
