# Each thread's own copy of a variable, however the compiler and the loader reach it.
source "$CHECKOUT/tests/lib/values.sh"

SOURCE=values/thread_local.c
declare -A MODELS=([usual]=-g [initial]='-g -ftls-model=initial-exec' [bare]=-g0)
case $("$CC" -dumpmachine 2>/dev/null || uname -m) in
x86*) MODELS[other]='-g -mtls-dialect=gnu2' ;;
aarch64*) MODELS[other]='-g -mtls-dialect=trad' ;;
*) MODELS[other]='-g -Wl,--no-tls-get-addr-optimize' ;;
esac

fixtures() {
	local model
	for model in "${!MODELS[@]}"; do
		# shellcheck disable=SC2086 # several options
		fixture "values/libtls-$model.so" "$CC" -O2 ${MODELS[$model]} -shared -fPIC -DLIBRARY $SOURCE
	done
	build_user pie -g -fdata-sections -Wl,--gc-sections
	build_user fixed -g -no-pie -fno-pie values/thread_local_other.c
	build_user bare -g0
	fixture values/tls-loader "$CC" -O2 -DLOADER $SOURCE -pthread -ldl
}

build_user() {
	fixture "values/tls-$1" "$CC" -O2 "${@:2}" $SOURCE -pthread -L"$FIXTURES/values" -ltls-usual \
		-Wl,-rpath,"$FIXTURES/values"
}

setup() {
	mount_probefs
}

test_a_program_reads_its_own_and_those_of_a_library() {
	local program
	for program in tls-pie tls-fixed; do
		assert_recorded $program sum/entry 'own aligned.pair[1] exported (own + shared)' \
			'own=8 pair[1]=-1 exported=12 (own+shared)=13' \
			'own=9 pair[1]=-2 exported=13 (own+shared)=14' \
			'own=10 pair[1]=-3 exported=14 (own+shared)=15'
	done
	assert_recorded tls-bare sum/entry '@own:s32 (int)exported pair=@aligned+4:s16' \
		'own=8 exported=12 pair=-1' 'own=9 exported=13 pair=-2' 'own=10 exported=14 pair=-3'
	assert_recorded tls-pie sum/entry 'head=&shared:bytes[own - 7]' \
		'head="05"' 'head="05 00"' 'head="05 00 00"'
	! has x86 || assert_first tls-pie "sum/line/$(line_of $SOURCE ++calls)" calls calls=0
	assert_first tls-pie "sum/line/$(line_of $SOURCE ++calls)" "\$vars shared" shared=5
	assert_first tls-fixed sum/entry unused 'unused=?'
	assert_first tls-pie sum/entry dropped 'dropped=?'
	assert_contains "$INFO" 'optimised out'
}

# touches MODEL ARGS COMMAND...: the fields at each entry of that library's function.
touches() {
	local probe=$MNT/bin$FIXTURES/values/libtls-$1.so/touch/entry
	mkdir "$probe"
	put "$probe/args" "$2" || fail "$(<"$MNT/errors")"
	"${@:3}"
	fields "$probe/log"
	rmdir "$probe"
}

test_a_library_reads_its_own_in_every_model() {
	local model args fresh='exported=11 hidden=12 label="none"'
	for model in "${!MODELS[@]}"; do
		echo "$model"
		args='exported hidden label'
		[[ $model != bare ]] || args='exported:s32 hidden:s64 @label:string'
		assert_lines "$(touches "$model" "$args" env LD_PRELOAD="$FIXTURES/values/libtls-$model.so" \
			"$FIXTURES/values/tls-pie")" \
			"$fresh" 'exported=12 hidden=14 label="bone"' \
			"$fresh" 'exported=13 hidden=16 label="cone"' \
			"$fresh" 'exported=14 hidden=18 label="done"'
	done
}

test_a_loaded_library_has_none_until_the_thread_uses_them() { # needs: x86
	assert_lines "$(touches usual 'exported hidden' "$FIXTURES/values/tls-loader" \
		"$FIXTURES/values/libtls-usual.so")" 'exported=? hidden=?' 'exported=12 hidden=14'
}
