# A thread-local symbol holds an offset, not an address.
source "$CHECKOUT/tests/lib/values.sh"

fixtures() {
	fixture values/libthread_local.so "$CC" -O2 -shared -fPIC -DLIBRARY values/thread_local.c
	build_user values/thread-local -g
	build_user values/thread-local-bare -g0
}

build_user() {
	fixture "$1" "$CC" -O2 "$2" values/thread_local.c -L"$FIXTURES/values" -lthread_local \
		-Wl,-rpath,"$FIXTURES/values"
}

test_a_thread_local_variable_is_unknown_and_says_why() {
	local program
	mount_probefs
	for program in thread-local thread-local-bare; do
		assert_recorded "$program" sum/entry 'a=@own:s32 b=own:s32 c=@from_library:s32 d=from_library:s32 @shared:s32' \
			'a=? b=? c=? d=? shared=5'
		assert_eq "$(grep -c 'is thread-local' <<<"$INFO")" 4
	done
}
