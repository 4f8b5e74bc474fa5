# Returns of C functions that leave by a jump, while exceptions pass through them.
source "$CHECKOUT/tests/lib/sites.sh"

BUILDS=(gcc clang stripped)

fixtures() {
	fixture sites/gcc/librelays.so gcc -O2 -g -shared -fPIC sites/relays.c
	fixture sites/clang/librelays.so clang -O2 -g -shared -fPIC -fuse-ld=lld sites/relays.c
	fixture sites/stripped/librelays.so gcc -O2 -s -shared -fPIC sites/relays.c
	fixture sites/thrower g++ -O2 sites/thrower.cc -L"$BUILT/gcc" -lrelays
}

setup() {
	mount_probefs
}

# throw_through BUILD FUNC/POINT...
throw_through() {
	cd "$MNT/bin$BUILT/$1/librelays.so" || return
	mkdir "${@:2}" || fail "$(<"$MNT/errors")"
	[[ $1 != stripped ]] || for probe in "${@:2}"; do put "$probe/args" ret:s32; done
	assert_eq "$(LD_LIBRARY_PATH=$BUILT/$1 "$BUILT/thrower" 2>&1)" 'caught 18'
}

test_a_tail_call_returns_where_its_callee_does() {
	local build null
	for build in "${BUILDS[@]}"; do
		throw_through "$build" relay/{return,call} relay_twice/return overreach/{return,call}
		saw relay/return ret 100 120
		saw relay/call ret 100 120
		saw relay_twice/return ret -1 120
		[[ $build == stripped ]] && null=0 || null=0x0
		saw overreach/return ret "$null" "$null"
		saw overreach/call ret "$null" "$null"
		assert_lacks "$(assert cat {relay,relay_twice,overreach}/return/info)" 'cannot see'
	done
	assert_match "$(objdump --disassemble=relay "$BUILT/gcc/librelays.so")" $'\t(jmp|b)[ \t]+[0-9a-f]+ <visit'
}

test_a_callee_keeps_its_own_returns() {
	local both='[rv][ei][ls][ai][yt]/return' # relay and visit
	throw_through gcc "$both" relay/{return,call}
	assert_lines "$(events "$both/log" | sort | uniq -c | xargs -L1)" \
		'1 relay/return ret=100' '1 relay/return ret=120' \
		'1 visit/return ret=100' '2 visit/return ret=120' '4 visit/return ret=180'
	assert_eq "$(value_of relay/call/stats unpaired)" 2

	put relay/return/filter 'ret > 110'
	LD_LIBRARY_PATH=$BUILT/gcc "$BUILT/thrower"
	saw relay/return ret 120
	assert_refused EINVAL put relay/return/filter 'duration > 0'
}

test_a_library_that_jumps_to_itself_through_a_stub() {
	throw_through gcc relay_exported/return
	saw relay_exported/return ret 120 140
	# On ppc64le a call through a stub is never a tail call.
	[[ $HOSTTYPE == powerpc64le ]] ||
		assert_contains "$(unwrapped relay_exported/info)" 'to exported if another file replaced'
}

test_a_jump_through_a_pointer_or_to_strlen_is_never_risked() {
	throw_through gcc sometimes_blindly/return
	if [[ $HOSTTYPE == powerpc64le ]]; then # a call through a pointer is never a tail call there
		saw sometimes_blindly/return ret -1 20
		return
	fi
	saw sometimes_blindly/return ret -1
	assert_contains "$(unwrapped sometimes_blindly/return/info)" 'cannot see sometimes_blindly return through'
	assert_refused EPERM mkdir relay_blindly/return
	assert_contains "$REFUSAL" unwind 'indirect jump'
	assert_refused EPERM mkdir measure/return
	assert_contains "$REFUSAL" 'signal handler' 'to strlen'
}

test_a_function_that_only_an_exception_leaves() {
	cd "$MNT/bin$BUILT/gcc/librelays.so" || return
	assert_refused EPERM mkdir never_back/return
	assert_contains "$REFUSAL" unwind 'never returns'
}

test_qsort_in_a_copy_of_the_c_library() {
	cp "$(awk '/\/libc\.so/ { print $6; exit }' /proc/self/maps)" "$TMP/libc.so.6"
	cd "$MNT/bin$TMP/libc.so.6" || return
	mkdir qsort/{return,call}
	assert_eq "$(LD_LIBRARY_PATH=$TMP:$BUILT/gcc "$BUILT/thrower" 2>&1)" 'caught 18'
	counted qsort/return 2
	counted qsort/call 2
}
