# A line fires once each time it is run, and `lines` lists exactly those that can be probed.
source "$CHECKOUT/tests/lib/sites.sh"

BUILDS=(gcc-O0 gcc-O2 gcc-Os clang-O0 clang-O2)

fixtures() {
	local build
	for build in "${BUILDS[@]}"; do
		fixture "sites/lines-$build" "${build%-*}" "-${build#*-}" -g sites/lines.c
	done
}

setup() {
	mount_probefs
}

test_each_run_of_a_line_is_one_event() {
	local build line runs expected probes
	expected=$(grep -n '/\* runs [0-9]' "$SOURCES/sites/lines.c" | sed -E 's/:.* runs ([0-9]+).*/ \1/')
	mapfile -t probes < <(sed -E 's|([0-9]+) .*|@lines.c/line/\1|' <<<"$expected")
	for build in "${BUILDS[@]}"; do
		observe "lines-$build" "${probes[@]}"
		while read -r line runs; do
			counted "@lines.c/line/$line" "$runs"
		done <<<"$expected"
		rm "$MNT"/probes/*
	done
}

test_a_line_in_a_loop_shows_its_locals() {
	local build line
	line=$(line_of sites/lines.c 'in the loop')
	for build in "${BUILDS[@]}"; do
		[[ $build != clang-O2 ]] || has clang-locations || continue
		observe "lines-$build" "work/line/$line"
		saw "work/line/$line" i 0 1 2 3 4 5 6 7 8 9
		assert_match "$(grep "^$line " work/lines)" ' i .*\| total \+= use\(i\);'
	done
}

test_lines_lists_exactly_what_is_accepted() {
	local build line last accepted
	last=$(wc -l <"$SOURCES/sites/lines.c")
	for build in gcc-O2 clang-O2; do
		cd "$MNT/bin$BUILT/lines-$build/work" || return
		accepted=()
		for ((line = 1; line <= last; line++)); do
			if mkdir "line/$line" 2>/dev/null; then
				accepted+=("$line")
				rmdir "line/$line"
			fi
		done
		assert_lines "$(cut -d' ' -f1 lines)" "${accepted[@]}"
		assert test "${#accepted[@]}" -ge 14
	done
}

test_a_relative_line_may_be_the_blank_before_a_statement() {
	observe lines-gcc-O2 work/line/+{2,3}
	counted work/line/+2 1
	assert_lacks "$(<work/line/+2/info)" 'has no code'
	assert_contains "$(<work/line/+3/info)" 'line +3 has no code'
	assert_refused ERANGE mkdir work/line/+100
	assert_contains "$REFUSAL" 'the nearest is +'
}
