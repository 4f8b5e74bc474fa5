# What differs between architectures, in programs.
source "$CHECKOUT/tests/lib/machine.sh"

fixtures() {
	local guards patchable=-fpatchable-function-entry=2 other=aarch64-linux-gnu
	case $("$CC" -dumpmachine) in
	aarch64*) guards=-mbranch-protection=standard other=powerpc64le-linux-gnu ;;
	x86_64*) guards=-fcf-protection ;;
	# GCC 12 would pad before the global entry, which breaks the program.
	*) guards=-fstack-protector-all patchable=-fpatchable-function-entry=2,2 ;;
	esac
	build_machine machine-O2 -O2 -g
	build_machine machine-O0 -O0 -g
	build_machine machine-bare -O2
	build_machine machine-guard -O2 -g "$guards" -fno-omit-frame-pointer
	build_machine machine-patch -O2 -g "$guards" "$patchable"
	fixture machine/machine-dwarf objcopy_without_symbols "$BUILT/machine-O2"
	fixture machine/foreign.so "$other-gcc" -O2 -g -shared -fPIC -nostdlib sites/foreign.c
	! has x86 || build_machine machine-i386 -m32 -O0 -g
}

objcopy_without_symbols() {
	objcopy --strip-symbol=twenty --strip-symbol=twenty_leaves "$1" "$OUT"
}

setup() {
	mount_probefs
}

# enter PROGRAM
enter() {
	PROGRAM=$BUILT/machine-$1
	cd "$MNT/bin$PROGRAM" || return
}

LEAVES=(0 1 -2 3 -4 5 -6 7 -8 9 -10 11 -12 13 -14 15 -16 17 -18 19)

check_twenty_calls() {
	enter "$1"
	make_probes twenty/{entry,return,call} twenty_leaves/call
	assert_eq "$("$PROGRAM" count)" 430
	assert_column twenty/entry n {0..19}
	assert_column twenty/return ret {2..40..2}
	assert_column twenty/call n {0..19}
	assert_column twenty/call ret {2..40..2}
	assert_column twenty_leaves/call ret "${LEAVES[@]}"
	rm "$MNT"/probes/*
}

test_ten_direct_and_ten_indirect_calls_are_twenty_events() {
	check_twenty_calls O2
	check_twenty_calls dwarf

	enter bare
	make_probes twenty/{entry,return,call}
	assert_eq "$("$PROGRAM" count)" 430
	assert_column twenty/entry arg1 "$(hex {0..19})"
	assert_column twenty/return ret "$(hex {2..40..2})"
	assert_column twenty/call arg1 "$(hex {0..19})"
}

test_landing_pads_signed_returns_and_patchable_entries() {
	if [[ $HOSTTYPE == aarch64 ]]; then
		assert_match "$(grep -m1 Features /proc/cpuinfo)" ' paca .* bti'
		assert_contains "$(objdump -d "$BUILT/machine-guard")" $'bti\tc' paciasp autiasp
	fi
	check_twenty_calls guard
	check_twenty_calls patch
}

test_an_offset_counts_from_the_symbol() {
	local addresses second third
	enter O2
	mapfile -t addresses < <(objdump --disassemble=twenty --no-show-raw-insn "$PROGRAM" | sed -nE 's/^ +([0-9a-f]+):.*/0x\1/p')
	second=twenty/offset/$((addresses[1] - addresses[0]))
	third=twenty/offset/$((addresses[2] - addresses[0]))
	make_probes "$second" "$third"
	put "$second/args" "at=$COUNTER:x64"
	put "$third/args" "at=$COUNTER:x64"
	assert_eq "$("$PROGRAM" count)" 430

	# On ppc64le the first two instructions are the global entry, which direct calls skip.
	local hits
	read -ra hits <<<"$(column "$second" at)"
	assert_eq "${#hits[@]}" "$([[ $HOSTTYPE == powerpc64le ]] && echo 10 || echo 20)"
	assert_eq $((hits[0] % 4096)) $((addresses[1] % 4096))
	read -ra hits <<<"$(column "$third" at)"
	assert_eq "${#hits[@]}" 20
	assert_eq $((hits[0] % 4096)) $((addresses[2] % 4096))
	if [[ $HOSTTYPE != x86_64 ]]; then
		assert_eq "$second" twenty/offset/4
		assert_refused ERANGE mkdir twenty/offset/2
	fi
}

test_parameters_frames_lines_markers_and_abandoned_calls() {
	local build line
	use_aslr
	line=many/line/$(line_of machine.c 'with a frame')
	for build in O0 O2; do
		enter "$build"
		make_probes many/entry "$line" sdt:machine:mark/entry leaps/call
		put "$line/args" in_frame
		"$PROGRAM" values
		assert_match "$(fields many/entry/log)" \
			'^a=-1 skipped=\? b.first=2 b.second=3 c=-4 d=5 e=6 f=7 g=8 h=-9 i=10$'
		assert_column "$line" in_frame -10
		assert_eq "$(fields sdt:machine:mark/entry/log)" 'arg1=7 arg2=-42 arg3=-8'
		assert_column leaps/call n 0 2
		assert_column leaps/call ret 1 3
	done
}

check_stacks() {
	local probe line
	line=twenty/line/$(line_of machine.c 'after the call')
	enter "$1"
	make_probes twenty/{entry,return} "$line" helper/return
	for probe in twenty/{entry,return} "$line" helper/return; do
		put "$probe/stack" user
	done
	"$PROGRAM" stack
	for probe in twenty/{entry,return} "$line"; do
		assert_match "$probe $(column "$probe" stack)" '[";]main;outer;middle;twenty"$'
	done
	assert_match "$(column helper/return stack)" '[";]main;outer;middle;twenty;helper"$'
}

test_stacks_at_each_kind_of_site() {
	use_aslr
	check_stacks O0
	check_stacks guard
}

test_a_32_bit_program() { # needs: x86
	# Without it the stack has the top page, the only one where an unfixed kernel can put a 32-bit
	# process's copies of probed instructions. The process then repeats one breakpoint for ever.
	use_aslr
	check_twenty_calls i386
	make_probes many/entry sdt:machine:mark/entry
	"$PROGRAM" values
	assert_eq "$(fields many/entry/log)" 'a=-1 skipped=0.5 b.first=2 b.second=3 c=-4 d=5 e=6 f=7 g=8 h=-9 i=10'
	assert_eq "$(fields sdt:machine:mark/entry/log)" 'arg1=7 arg2=-42 arg3=-8'
	check_stacks i386
}

test_a_file_for_another_machine_is_browsable_but_refused() {
	cd "$MNT/bin$BUILT/foreign.so" || return
	assert_contains "$(<global/info)" 'int global(int n)' foreign.c: 'none:'
	assert_contains "$(ls)" global
	assert_refused EOPNOTSUPP mkdir global/entry
	assert_match "$REFUSAL" 'is built for (arm64|ppc64le), and this machine is'
	assert has_no_events
}

# 4,000 records fill several pages of a ring, even where a page is 64 KiB.
test_records_cross_pages_with_and_without_a_scope() {
	enter O2
	make_probes helper/entry helper/entry@scoped
	put helper/entry@scoped/scope "pid $$"
	"$PROGRAM" flood
	assert_eq "$(fields helper/entry/log)" "$(printf 'n=%s\n' {0..3999})"
	assert_eq "$(fields helper/entry@scoped/log)" "$(printf 'n=%s\n' {0..3999})"
	[[ $HOSTTYPE != powerpc64le ]] || assert_eq "$(getconf PAGESIZE)" 65536
}
