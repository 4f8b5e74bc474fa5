# Functions that a compiler or a linker folded into one.
source "$CHECKOUT/tests/lib/sites.sh"

LINKED=(folded-gold)
! has clang-locations || LINKED+=(folded-lld{,-dwarf4})
! has x86 || LINKED+=(folded-gcc-lld) # a cross GCC does not find lld

fixtures() {
	local sources=(sites/folded.c sites/folded_caller.c)
	local fold=(-O2 -ffunction-sections '-Wl,--icf=all' "${sources[@]}")
	fixture sites/folded-gcc gcc -O2 -g "${sources[@]}"
	fixture sites/folded-lld clang -g -fuse-ld=lld "${fold[@]}"
	fixture sites/folded-lld-dwarf4 clang -gdwarf-4 -fuse-ld=lld "${fold[@]}"
	! has x86 || fixture sites/folded-gcc-lld gcc -g -fno-ipa-icf -fuse-ld=lld "${fold[@]}"
	fixture sites/folded-gold gcc -g -fno-ipa-icf -fuse-ld=gold "${fold[@]}"
	fixture sites/folded-bare clang -fuse-ld=lld "${fold[@]}"
}

setup() {
	mount_probefs
}

# names PROBE TWIN: both the probe's info and its function's do.
names() {
	assert_match "$(unwrapped "$1/info")" "folded (with|into) $2"
	assert_match "$(unwrapped "${1%/*}/info")" "folded (perhaps )?with $2"
}

test_twins_count_their_own_direct_calls() {
	local build
	for build in folded-gcc "${LINKED[@]}"; do
		observe "$build" near_{first,second}/{entry,call} near_second/return
		saw near_first/entry n 1 2
		saw near_second/entry m 11 12
		saw near_first/call ret 101 102
		saw near_second/call m 11 12
		saw near_second/return ret 111 112
		assert_eq "$(value_of near_first/call/stats unpaired)" 0
		names near_first/entry near_second
		names near_second/entry near_first
		rm "$MNT"/probes/*
	done
}

test_twins_keep_their_own_types() {
	local build
	for build in "${LINKED[@]}"; do
		observe "$build" with{,out}_sign/entry
		assert_lines "$(fields with_sign/entry/log)" n=-1
		assert_lines "$(fields without_sign/entry/log)" m=4294967294
		assert_contains "$(unwrapped without_sign/info)" 'without_sign(unsigned int m)'
	done
}

test_a_call_through_a_pointer_counts_for_both() { # needs: clang-locations
	observe folded-lld far_{first,second}/entry
	saw far_first/entry n 1 12
	saw far_second/entry m 11 12
	assert_contains "$(unwrapped far_first/entry/info)" 'any others count here too'
}

test_a_glob_counts_each_call_once() { # needs: clang-locations
	observe folded-lld 'far_*/entry' 'near_*/return'
	assert_lines "$(events 'far_*/entry/log')" 'far_first/entry n=1' 'far_second/entry m=11' 'far_first/entry n=12'
	assert_lines "$(events 'near_*/return/log')" near_{first/return\ ret=101,second/return\ ret=111} \
		near_{first/return\ ret=102,second/return\ ret=112}
}

test_a_twin_that_jumps_to_the_other() {
	observe folded-gcc far_{first,second}/{entry,call}
	saw far_first/entry n 1 12
	saw far_first/call ret 201 212
	saw far_second/entry m 11 12
	saw far_second/call ret 211 212
	names far_first/entry far_second
	names far_second/entry far_first
}

test_a_twin_that_has_no_symbol() {
	assert_lacks "$(assert nm "$BUILT/folded-gcc")" lost_second
	cd "$MNT/bin$BUILT/folded-gcc" || return
	mkdir lost_second/entry
	put lost_second/entry/args m
	observe folded-gcc lost_first/entry
	saw lost_first/entry n 1 11
	saw lost_second/entry m 1 11
	names lost_first/entry lost_second
	names lost_second/entry lost_first
}

test_an_alias_is_no_twin() {
	observe folded-gcc {original,nickname}/entry
	saw original/entry n 1
	saw nickname/entry n 1 2
	assert_lacks "$(assert cat {original,nickname}/info)" 'folded with'
}

test_without_dwarf_the_twin_is_named() {
	observe folded-bare near_first/entry
	counted near_first/entry 4
	assert_contains "$(unwrapped near_first/entry/info)" 'has the address of near_second'
}
