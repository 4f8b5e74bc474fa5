# Go without its symbol table or its DWARF is probed through .gopclntab, with the same counts.
source "$CHECKOUT/tests/lib/sites.sh"

# build_go SOURCE OPTION...
build_go() {
	GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build "${@:2}" -o "$OUT" "$1"
}

separate() {
	mkdir -p "$OUT"
	objcopy --only-keep-debug "$1" "$OUT/growth.debug"
	objcopy --strip-all --add-gnu-debuglink="$OUT/growth.debug" "$1" "$OUT/growth"
}

fixtures() {
	fixture sites/go-whole build_go sites/growth.go
	fixture sites/go-s build_go sites/growth.go -ldflags='-s -w'
	fixture sites/go-w build_go sites/growth.go -ldflags=-w
	fixture sites/go-inlined build_go sites/inlined.go -ldflags='-s -w'
	fixture sites/go-wrappers build_go sites/wrappers.go -ldflags='-s -w'
	has tools || return 0
	fixture sites/go-separate separate "$BUILT/go-whole"
	fixture sites/cgo-w build_go sites/cgo.go -ldflags=-w
	# lld leaves the pointers in a position-independent file to their relocations.
	fixture sites/cgo-pie build_go sites/cgo.go -buildmode=pie -ldflags='-s -w -extldflags=-fuse-ld=lld'
}

setup() {
	mount_probefs
}

test_stacks_grow_under_probes() {
	local build depths
	mapfile -t depths < <(printf '0x%x\n' {0..299})
	for build in go-{s,w}; do
		observe "$build" main.descend/{entry,return,call,line/+0,line/+2,line/+4} runtime.copystack/entry
		assert_eq "$(<"$TMP/output")" 299
		assert test "$(wc -l <runtime.copystack/entry/log)" -ge 3
		saw main.descend/entry arg1 "$(printf '0x%x\n' {299..0} | xargs)"
		saw main.descend/return ret "${depths[@]}"
		saw main.descend/call arg1 "${depths[@]}"
		counted main.descend/line/+0 300
		counted main.descend/line/+2 300
		counted main.descend/line/+4 1
		assert_contains "$(unwrapped main.descend/info)" 'growth.go:12' 'from .gopclntab' \
			'return yes, at its return instructions'
		assert_contains "$(<main.descend/lines)" '| ballast[depth%64] = depth'
		assert_refused ENODATA put main.descend/entry/args depth
	done
}

# points PROGRAM FUNCTION: what its info says of each point.
points() {
	unwrapped "$MNT/bin$BUILT/$1/$2/info" | grep -E '^(entry|return|call|offset)' | sed -E 's/\.abi0//g; s/ [^ ]+ is assembly.*//'
}

test_the_runtime_is_refused_as_with_symbols() {
	local name
	for name in runtime.{morestack,goexit,gogo,mcall,systemstack,mallocgc}; do
		assert_eq "$(assert points go-s "$name")" "$(assert points go-whole "$name")"
	done
	cd "$MNT/bin$BUILT/go-s" || exit
	assert_contains "$(unwrapped runtime.gogo/info)" 'runtime.gogo is assembly'
	assert_refused EPERM mkdir runtime.goexit/return
	assert_refused ERANGE mkdir main.descend/offset/1
	assert_refused ERANGE mkdir main.descend/offset/100000
}

test_frames_have_names() {
	local probe=main.descend/line/+4
	cd "$MNT/bin$BUILT/go-s" || exit
	mkdir "$probe"
	echo user >"$probe/stack"
	observe go-s 'main.(*Cart).Add/entry'
	assert_match "$(fields "$probe/log")" '[";]main.descend;main.descend"$'
	mkdir main.main/line/+2
	echo user >main.main/line/+2/stack
	observe go-s main.main/entry
	assert_match "$(fields main.main/line/+2/log)" '"runtime.goexit(.abi0)?;runtime.main;main.main"$'
}

test_inlined_copies_and_their_lines_are_counted() {
	local line runs expected probes
	expected=$(grep -n '// runs [0-9]' "$SOURCES/sites/inlined.go" | sed -E 's/:.* runs ([0-9]+).*/ \1/')
	mapfile -t probes < <(sed -E 's|([0-9]+) .*|@inlined.go/line/\1|' <<<"$expected")
	observe go-inlined "${probes[@]}" main.{straight,leaf}/entry main.straight/return main.calls/line/+{0,1}
	while read -r line runs; do
		counted "@inlined.go/line/$line" "$runs"
	done <<<"$expected"
	counted main.straight/entry 13
	counted main.leaf/entry 7
	counted main.calls/line/+0 5
	counted main.calls/line/+1 5
	counted main.straight/return 1
	assert_contains "$(unwrapped main.straight/return/info)" 'cannot see 3 inlined copies'
	assert_contains "$(unwrapped "${probes[0]}/info")" 'inferred from the instructions'
}

test_a_call_through_a_wrapper_is_one_event() {
	observe go-wrappers main.Square.{Area,Edge,Same}/entry main.Square.Edge/call main.Pick/entry
	counted main.Square.Area/entry 4
	counted main.Square.Same/entry 2
	counted main.Square.Edge/entry 3
	saw main.Square.Edge/call ret 0x3 0x6 0x9
	counted main.Pick/entry 2
}

test_cgo() { # needs: tools
	observe cgo-pie main.relay/call
	saw main.relay/call ret 0x3 0x6
	observe cgo-w main.relay/line/+1 triple/entry
	counted main.relay/line/+1 2
	counted triple/entry 2
}

test_a_debug_file_that_comes_later_is_used() { # needs: tools
	cp "$BUILT/go-separate/growth" .
	observe "$TMP/growth" main.descend/entry
	counted main.descend/entry 300
	cp "$BUILT/go-separate/growth.debug" "$TMP"
	observe "$TMP/growth" main.descend/call
	saw main.descend/call depth {0..299}
}

test_a_table_of_an_unknown_format_is_refused() {
	local at
	cp "$BUILT/go-s" .
	at=$(LC_ALL=C grep -obUaPm1 '[\xf0\xf1]\xff\xff\xff\x00\x00[\x01\x04]\x08' go-s | cut -d: -f1)
	printf '\xe0' | dd of=go-s bs=1 seek="${at%%$'\n'*}" conv=notrunc status=none
	assert_refused ENOENT mkdir "$MNT/bin$TMP/go-s/main.descend/entry"
	assert_contains "$REFUSAL" 'has the format 0xffffffe0' 'without -s and -w'
}
