# A line fires once each time it is run, and `lines` lists exactly those that can be probed.
source "$CHECKOUT/tests/lib/sites.sh"

BUILDS=(gcc-O0 gcc-O2 gcc-Os clang-O0 clang-O2)

build_go() {
	GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build -gcflags="$2" -o "$OUT" "$1"
}

fixtures() {
	local build
	for build in "${BUILDS[@]}"; do
		fixture "sites/lines-$build" "${build%-*}" "-${build#*-}" -g sites/lines.c
	done
	fixture sites/inlined-go build_go sites/inlined.go ''
	fixture sites/inlined-go-N build_go sites/inlined.go '-N -l'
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

# The build without inlining shows that the fixture's counts are right.
test_each_run_of_a_line_that_go_inlined_is_one_event() {
	local build line runs expected probes
	expected=$(grep -n '// runs [0-9]' "$SOURCES/sites/inlined.go" | sed -E 's/:.* runs ([0-9]+).*/ \1/')
	mapfile -t probes < <(sed -E 's|([0-9]+) .*|@inlined.go/line/\1|' <<<"$expected")
	for build in inlined-go{-N,}; do
		observe "$build" "${probes[@]}"
		while read -r line runs; do
			counted "@inlined.go/line/$line" "$runs"
		done <<<"$expected"
		rm "$MNT"/probes/*
	done
}

test_a_go_function_that_exists_only_inlined_has_lines() {
	local line
	line=$(line_of sites/inlined.go 'total += i * other')
	observe inlined-go "main.loop/line/$line"
	assert_lacks "$(assert nm "$BUILT/inlined-go")" main.loop
	saw "main.loop/line/$line" i 0 0 1 0 1 2 0 1 2 3 0 1 2
	assert_match "$(grep "^$line " main.loop/lines)" ' i .*\| total \+= i \* other'
	assert_eq "$(grep -v '| func ' main.loop/lines | cut -d' ' -f1 | xargs)" \
		"$(seq -s' ' $((line - 1)) $((line + 2)))"
	assert_contains "$(unwrapped "main.loop/line/$line/info")" 'Go inlined main.loop'
}

# The text in `lines` comes from Go's own sources.
test_a_line_that_go_inlined_from_another_package() { # needs: tools
	local line foreign=encoding%2Fbinary.littleEndian.PutUint32
	cd "$MNT/bin$BUILT/inlined-go" || exit
	line=$(grep -F '_ = b[3]' "$foreign/lines" | cut -d' ' -f1)
	observe inlined-go "$foreign/line/$line"
	counted "$foreign/line/$line" 3
}

test_a_relative_line_in_go_counts_from_the_function_or_is_refused() {
	observe inlined-go main.calls/line/+{0,1}
	counted main.calls/line/+0 5
	counted main.calls/line/+1 5
	if grep -aqF go1.19 "$BUILT/inlined-go"; then
		assert_refused ENODATA mkdir main.loop/line/+2
		assert_contains "$REFUSAL" 'does not record at which line main.loop begins'
		assert_refused ENODATA mkdir main.branches/line/+2 # its first row is of line +1
	else
		observe inlined-go main.{loop,branches}/line/+2
		counted main.loop/line/+2 13
		counted main.branches/line/+2 4
	fi
}

test_go_copies_without_the_line_are_noted() {
	local probe
	probe=main.branches/line/$(line_of sites/inlined.go 'no code once inlined')
	observe inlined-go "$probe"
	assert_contains "$(unwrapped "$probe/info")" 'may miss runs of the line: it has no site in 3 copies'
}
