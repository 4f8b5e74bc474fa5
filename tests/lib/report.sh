# Finding, running and reporting end-to-end tests, on the host and inside a guest.
#
# A result is a line that starts with `ok ` or `FAIL `. What a test printed is indented, so it can
# never pass for one.

# report STATUS NAME [OUTPUT]: in one command, as the jobs and the guests share the terminal.
report() {
	if (($1 == 0)); then
		echo "ok   $2"
	else
		local output=${3:+$'\n'$3}
		echo "FAIL $2${output//$'\n'/$'\n'     }"
	fi
}

# tests_in FILE: its test functions that match $CASE, in the file's order. A `# needs:` comment on a
# test's first line, or on a line of its own for the whole file, may not name anything in $WITHOUT.
tests_in() {
	local lacking="# needs:.* (${WITHOUT:+${WITHOUT// /|}})( |\$)"
	sed -nE "/^$lacking/ q; /$lacking/ d; s/^(test_[A-Za-z0-9_]+) *\(\).*/\1/p" "$1" | keep_core "$1" |
		take_turn "$1" | grep -E -- "${CASE:-}"
}

# keep_core FILE: with CORE=1, keeps the tests that tests/guest/core lists, by their names or their file's.
keep_core() {
	awk -v core="${CORE:-}" -v file="${1#"$CHECKOUT"/tests/e2e/}" '
		NR == FNR { listed[$1, $2]; next }
		!core || (file, $1) in listed || (file, "") in listed' "$CHECKOUT/tests/guest/core" -
}

# take_turn FILE: with TURN=K/N, keeps the tests whose names hash to K, unless the file says
# `# in every guest`. Adding, moving or removing a test thus moves no other to a different kernel.
take_turn() {
	local turn=${TURN:-0/1}
	! grep -qx '# in every guest' "$1" || turn=0/1
	awk -v own="${turn%/*}" -v all="${turn#*/}" '
		{
			hash = 0
			for (i = 1; i <= length($0); i++)
				hash = (hash * 31 + index("abcdefghijklmnopqrstuvwxyz_0123456789", substr($0, i, 1))) % 65521
		}
		hash % all == own'
}

# build_fixtures FILE: also proves that the file loads.
build_fixtures() {
	local output
	output=$(STATE=$RUN "$CHECKOUT/tests/lib/call" "$1" build_bpf_objects fixtures 2>&1) && return
	report 1 "${1#"$CHECKOUT"/} fixtures" "$output"
	return 1
}

# timeout_of FILE: the seconds that each of its tests may take.
timeout_of() {
	local line=$'(^|\n)# timeout: ([0-9]+)'
	if [[ $(<"$1") =~ $line ]]; then echo "${BASH_REMATCH[2]}"; else echo "$TIMEOUT"; fi
}

# run_file PLACE FILE TESTS: PLACE is `host` or a guest's name.
run_file() {
	local test seconds started status log=$RUN/log.$$ name=${2##*/}
	seconds=$(($(timeout_of "$2") * ${SLOWNESS:-1}))
	for test in $3; do
		started=${EPOCHREALTIME/./}
		OWNER_LIST=$RUN/owners.$$ unshare --mount "$CHECKOUT/tests/lib/supervise" "$2" "$test" "$seconds" &>"$log"
		status=$?
		printf -v started %02d $(((${EPOCHREALTIME/./} - started) / 100000))
		report "$status" "$1/${name%.sh} $test (${started%?}.${started: -1} s)" "$(<"$log")"
	done
}

# report_leaked_maps PLACE: after all the tests that this shell has run. The kernel frees maps a grace
# period late, which is too long to wait after each test.
report_leaked_maps() (
	local owners owner test
	[[ -s $RUN/owners.$$ ]] || return 0
	source "$CHECKOUT/tests/lib/test.sh"
	mapfile -t owners < <(cut -d' ' -f1 "$RUN/owners.$$")
	eventually has_no_bpf map "${owners[@]}" || while read -r owner test; do
		has_no_bpf map "$owner" || report 1 "$1/$test left maps in the kernel" "$(bpf_objects map "$owner")"
	done <"$RUN/owners.$$"
	rm "$RUN/owners.$$"
)
