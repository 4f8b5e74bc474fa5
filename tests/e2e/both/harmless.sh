# Probes that the kernel accepts, and that would kill or corrupt the program, are not made.
source "$CHECKOUT/tests/lib/sites.sh"

fixtures() {
	fixture sites/faulting/libfaulting.so gcc -O2 -g -shared -fPIC sites/faulting.c
	# shellcheck disable=SC2016 # for the dynamic linker
	fixture sites/faulting/catcher g++ -O2 sites/fault_catcher.cc -L"$BUILT/faulting" -lfaulting -Wl,-rpath,'$ORIGIN'
	fixture sites/confined gcc -O2 -g sites/confined.c
	has x86 || return 0
	fixture sites/filtered_trampoline.so gcc -O2 -shared -fPIC sites/filtered_trampoline.c
	fixture sites/awkward gcc -O2 sites/awkward.c
}

test_a_signal_handler_throws_through_a_library() {
	mount_probefs
	cd "$MNT/bin$BUILT/faulting/libfaulting.so" || return
	mkdir {load,length,release}/{return,call}
	assert_eq "$("$BUILT/faulting/catcher" 2>&1)" 'caught 6'
	saw load/return ret 0 1 2
	saw load/call ret 0 1 2
	saw length/return ret 77 77 77
	counted release/call 3
	[[ $HOSTTYPE == powerpc64le ]] || # a call through a stub is never a tail call there
		assert_contains "$(<length/return/info)" 'cannot see length return through the tail call'
}

test_a_program_under_seccomp_survives() { # needs: x86
	mount_probefs
	cd "$MNT/bin$BUILT/confined" || return
	mkdir {leaf,nest}/call
	"$BUILT/confined" 2
	saw leaf/call ret 20
	saw nest/call ret 10 20
	assert_match "$(<leaf/call/info)" $'\n  r:'
	cd /
	unmount_probefs

	LD_PRELOAD=$BUILT/filtered_trampoline.so mount_probefs
	cd "$MNT/bin$BUILT/confined" || return
	mkdir {leaf,nest}/call
	"$BUILT/confined" 2
	saw leaf/call ret 20
	saw nest/call ret 10 20
	assert_lacks "$(assert cat {leaf,nest}/call/info)" $'\n  r:'
}

test_no_site_is_on_a_five_byte_nop_or_inside_an_instruction() { # needs: x86
	mount_probefs
	observe awkward keep/{entry,call} keep/offset/15 extended/return extended/offset/15
	saw keep/entry arg1 0x0 0x1 0x2
	counted keep/call 3
	assert_contains "$(<keep/entry/info)" 'site keep+0x5'
	assert_refused EPERM mkdir keep/offset/10
	assert_eq "$(grep '^site' extended/return/info)" 'site extended+0x14'
	assert_refused ERANGE mkdir extended/offset/2
	assert_refused EPERM mkdir extended/offset/4
}
