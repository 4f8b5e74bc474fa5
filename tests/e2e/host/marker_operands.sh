# What a marker's note names: a variable among its namesakes, and an instruction.
# needs: x86 tools

source "$CHECKOUT/tests/lib/sites.sh"

# link_tills TILL MAIN COMPILER OPTION...: compiles TILL three times; the second has the global.
link_tills() {
	local till kinds=(- STATIC GLOBAL STATIC)
	mkdir "$OUT.d"
	for till in 1 2 3; do
		"${@:3}" -O2 -w -DTILL=$till "-D${kinds[till]}" -c "$1" -o "$OUT.d/$till.o"
	done
	"${@:3}" -O2 "$OUT.d"/[123].o "$2" -o "$OUT"
}

build_tills() {
	fixture "sites/tills-$1" link_tills markers/{till,tills}.c "${@:2}"
}

fixtures() {
	build_tills gcc gcc -g
	build_tills clang clang -g -fuse-ld=lld
	build_tills split gcc -g -gsplit-dwarf
	build_tills plain gcc
	build_tills fixed clang -fno-pic -no-pie -fuse-ld=lld
	fixture sites/indexed gcc -O2 markers/indexed.c
	fixture sites/indexed-fixed gcc -O2 -fno-pic -no-pie markers/indexed.c
	fixture sites/indexed-m32 gcc -O2 -m32 markers/indexed.c -idirafter "/usr/include/$(gcc -print-multiarch)"
	fixture sites/long_nops gcc -O2 markers/long_nops.c
}

setup() {
	mount_probefs
}

test_dwarf_says_which_static_an_operand_names() {
	local build marker
	for build in tills-{gcc,clang,split}; do
		observe "$build" sdt:till:{using,in_static,idle}/entry
		assert_match "$(<sdt:till:idle/info)" 'operands +-4@total'
		for marker in using in_static idle; do
			saw "sdt:till:$marker/entry" arg1 11 12 13
		done
	done
}

test_without_dwarf_the_code_or_the_symbols_say_which() {
	local build
	for build in tills-plain tills-fixed; do
		observe "$build" sdt:till:{using,in_static,idle}/entry
		saw sdt:till:using/entry arg1 11 12 13
		saw sdt:till:in_static/entry arg1 11 12 13
		saw sdt:till:idle/entry arg1 '?' '?' '?'
		assert_contains "$(unwrapped sdt:till:idle/entry/info)" 'several variables have that name' -g
		assert_lacks "$(assert unwrapped sdt:till:idle/entry/info)" stripped
	done
}

test_indexed_operands_are_read() {
	local build
	local -A forms=([indexed]='-4@8\(%r..,%r..,4\)' [indexed-fixed]='-4@table\(,%r..,4\)'
		[indexed-m32]='-4@table@GOTOFF\(%e..,%e..,4\)')
	for build in "${!forms[@]}"; do
		observe "$build" sdt:indexed:visit/entry
		assert_match "$(<sdt:indexed:visit/info)" "${forms[$build]}"
		assert_lines "$(fields sdt:indexed:visit/entry/log)" 'arg1=21 arg2=-31 arg3=11' \
			'arg1=22 arg2=32 arg3=-12' 'arg1=-23 arg2=33 arg3=13'
	done
}

test_args_mean_the_static_of_the_probed_file() {
	local in_static=$MNT/bin$BUILT/tills-plain/in_static/entry
	mkdir "$in_static"
	echo total:s32 >"$in_static/args"
	"$BUILT/tills-plain"
	saw "$in_static" total 11 12 13
}

test_a_marker_on_a_five_byte_nop_is_probed_beside_it() {
	local note
	observe long_nops sdt:long:straight/entry
	saw sdt:long:straight/entry arg1 7
	note=$(sed -En 's/^address .* in leaf\+(0x[0-9a-f]+).*/\1/p' sdt:long:straight/info)
	assert_contains "$(unwrapped sdt:long:straight/entry/info)" "leaf+$(printf 0x%x $((note + 5)))"
	assert_refused EOPNOTSUPP mkdir sdt:long:skipped/entry
	assert_contains "$REFUSAL" 'five-byte nop'
}
