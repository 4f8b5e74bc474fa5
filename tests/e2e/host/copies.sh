# Every copy of a function under one name, and each call once.
source "$CHECKOUT/tests/lib/sites.sh"

BUILDS=(gcc-O0 gcc-O2 gcc-lto gcc-fixed clang-O0 clang-O2 clang-thin)
! has x86 || BUILDS+=(gcc-i386)

fixtures() {
	local build
	build_copies gcc-O0 gcc -O0 -g
	build_copies gcc-O2 gcc -O2 -g
	build_copies gcc-lto gcc -O2 -g -flto
	build_copies gcc-fixed gcc -O2 -gdwarf-4 -no-pie -fno-pie
	! has x86 || build_copies gcc-i386 gcc -m32 -O0 -g
	build_copies gcc-bare gcc -O2
	# On arm64 GNU ld cannot link clang's reference to an IFUNC.
	build_copies clang-O0 clang -O0 -gdwarf-4 "-fuse-ld=$(has x86 && echo bfd || echo lld)"
	! has x86 || build_copies clang-stub clang -O0 -g -fuse-ld=lld -mcmodel=large -fno-pie -no-pie
	build_copies clang-O2 clang -O2 -g -fuse-ld=lld
	build_copies clang-thin clang -O2 -g -flto=thin -fuse-ld=lld
	for build in gcc-O{0,2,3,s} clang-O2; do
		fixture "sites/workload-$build" "${build%-*}" "-${build#*-}" -g -I../.. -include ../../arch/x86/decode.c \
			-include ../../arch/x86/usage.c -include ../../arch/x86/code.c sites/workload.c
	done
	fixture sites/pieces gcc -O2 -g sites/pieces.c
	fixture sites/entries-gcc gcc -Os -g sites/entries.c
	fixture sites/entries-clang clang -Os -g sites/entries.c
	fixture sites/markers-gcc gcc -O2 sites/markers.c
	fixture sites/markers-clang clang -O2 -fuse-ld=lld -Wl,-z,separate-loadable-segments sites/markers.c
	fixture sites/markers-packed clang -O2 -fuse-ld=lld sites/markers.c
	fixture sites/libversions.so gcc -O2 -g -shared -fPIC -Wl,--version-script=sites/versions.map \
		-Wl,-Ttext-segment=0x7000000 sites/versions.c
	fixture sites/versions gcc -DCALLER sites/versions.c "$BUILT/libversions.so"
}

setup() {
	mount_probefs
}

test_the_compilers_made_each_kind_of_copy() {
	has_symbol gcc-O2 'twin .*twin'
	has_symbol gcc-O2 'scalarised\.isra\.0'
	has_symbol gcc-O2 'propagated\.constprop\.0'
	has_symbol gcc-O2 'split\.part\.0'
	! has x86 || has_symbol gcc-O2 'chilly\.cold' # GCC makes no fragments elsewhere
	has_symbol gcc-lto 'twin\.lto_priv\.1'
	has_symbol clang-thin 'twin\.llvm\.[0-9]+'
	assert_lacks "$(assert nm "$BUILT/gcc-O2" "$BUILT/clang-O0")" only_inlined in_header
	assert_contains "$(readelf -sW "$BUILT/gcc-O2" | grep -w IFUNC)" ' indirect'
}

test_each_call_is_one_entry() {
	local build
	for build in "${BUILDS[@]}"; do
		observe "$build" {twin,scalarised,propagated,split,chilly,only_inlined,in_header,nickname,indirect}/entry
		saw twin/entry n 1 11 2 12 3 13 4 14
		saw scalarised/entry n 1 2 3 4
		saw propagated/entry n 1 2 3 4
		saw chilly/entry n 1 2 3 4
		saw nickname/entry n 1 2 3 4
		saw indirect/entry n 1 2 3 4
		counted split/entry 8
		counted only_inlined/entry 8
		counted in_header/entry 8
		rm "$MNT"/probes/*
	done
}

# On arm64 clang-O0 is such a build.
test_an_ifunc_that_the_linker_made_a_stub() { # needs: x86
	assert_match "$(readelf -sW "$BUILT/clang-stub" | grep -w indirect)" ' 0 FUNC '
	observe clang-stub indirect/{entry,call}
	saw indirect/entry n 1 2 3 4
	saw indirect/call n 1 2 3 4
}

test_real_code_counts_the_same_when_optimised() {
	local build counts=()
	for build in gcc-O0 gcc-O3 clang-O2; do
		observe "workload-$build" 'read_*/entry'
		counts+=("$(events 'read_*/entry/log' | cut -d/ -f1 | sort | uniq -c | xargs)")
		assert_eq "${counts[-1]}" "${counts[0]}"
	done
	assert_match "${counts[0]}" '^[0-9]+ read_after_rex2 ([0-9]{3,} read_[a-z_]+ ?){5}$'
	assert_lacks "$(assert nm "$BUILT"/workload-{gcc-O3,clang-O2})" read_opcode read_modrm
}

# code_number begins with `while (size--)`, which needs no instruction where the size is a constant.
test_an_inlined_entry_shows_what_was_passed() { # needs: x86
	local build
	for build in gcc-O0 gcc-O2; do
		observe "workload-$build" code_number/entry
		fields code_number/entry/log | grep -oE 'size=[0-9]+' | sort >"$TMP/$build"
	done
	assert_silent comm -13 "$TMP/gcc-O0" "$TMP/gcc-O2"
	assert test "$(wc -l <"$TMP/gcc-O2")" -gt $(($(wc -l <"$TMP/gcc-O0") / 2))
}

test_an_entry_that_leads_into_its_twin_counts_once() { # needs: x86
	local build counts=()
	for build in gcc-O0 gcc-Os; do
		observe "workload-$build" {is_arithmetic,extended}/entry
		counts+=("$(wc -l {is_arithmetic,extended}/entry/log | xargs)")
	done
	assert_eq "${counts[1]}" "${counts[0]}"
}

test_instances_that_gcc_copies_or_splits() {
	observe pieces {nested,split}/entry
	saw nested/entry n 5 6 0 1 0 1 0 1
	saw split/entry k 2 0 1 1
}

test_a_line_that_is_entered_past_its_mark_says_so() { # needs: x86
	local line
	line=$(line_of sites/pieces.c 'jumped into')
	observe pieces "threads/line/$line" "threads/line/$((line + 1))"
	assert_contains "$(<"threads/line/$line/info")" 'may miss runs of the line'
	assert_lacks "$(<"threads/line/$((line + 1))/info")" 'may miss'
}

test_an_unrolled_instance_is_entered_each_time() {
	observe gcc-O2 unrolled/entry
	assert_eq "$(value_of unrolled/entry/stats sites)" 4
	counted unrolled/entry 4
}

test_the_listing_has_source_names_only() {
	local names
	names=$(ls "$MNT/bin$BUILT/gcc-O2")
	assert_eq "$(grep -cxE 'twin|scalarised|propagated|split|chilly|only_inlined|in_header|nickname|original|indirect' <<<"$names")" 10
	assert_lacks "$names" . printf
}

test_a_name_is_narrowed() {
	local address line
	address=$(nm "$BUILT/gcc-O2" | awk '$3 == "scalarised.isra.0" { print $1 }')
	line=$(line_of sites/elsewhere.c 'twin of')
	observe gcc-O2 twin@{copies,elsewhere}.c/entry "scalarised@0x$address/entry" scalarised.isra.0/entry \
		"@elsewhere.c/line/$line" @copies.h/entry
	saw twin@copies.c/entry n 1 2 3 4
	saw twin@elsewhere.c/entry n 11 12 13 14
	saw "scalarised@0x$address/entry" n 1 2 3 4
	saw scalarised.isra.0/entry n 1 2 3 4
	saw "@elsewhere.c/line/$line" n 11 12 13 14
	counted @copies.h/entry 8
	assert_refused EINVAL mkdir "twin/line/$line"
	assert_contains "$REFUSAL" twin@
	assert_errno ENOENT ls twin@nowhere.c
}

test_a_fragment_is_no_entry_but_has_lines() {
	local cold part
	cold=$(line_of sites/copies.c 'in the fragment') part=$(line_of sites/copies.c 'in the part')
	observe gcc-O2 "chilly/line/$cold" "split/line/$part" split/return
	counted "chilly/line/$cold" 1
	counted "split/line/$part" $((2 + 4 + 12 + 14))
	saw split/return ret 0 12 0 14
	! has x86 || assert_refused EPERM mkdir chilly.cold/entry
	assert_refused EOPNOTSUPP mkdir only_inlined/return
	assert_contains "$(unwrapped split/info)" 'part 0x' 'cannot see 1 inlined copy'
}

test_without_dwarf_a_part_is_not_counted_twice() {
	observe gcc-bare split/entry twin@elsewhere.c/entry
	saw twin@elsewhere.c/entry arg1 0xb 0xc 0xd 0xe
	assert_eq "$(fields split/entry/log | grep -c '^arg1=0x[b-e] ')" 4
	assert test "$(wc -l <split/entry/log)" -le 6
	assert_contains "$(<split/entry/info)" split.part.0
	assert_refused ENODATA mkdir split/line/+1
}

test_a_glob_names_each_function() {
	observe gcc-O2 'ch[io]*/entry'
	assert_eq "$(events 'ch[io]*/entry/log' | cut -d/ -f1 | sort | uniq -c | xargs)" '4 chilly 1 choose 4 chosen_first'
}

test_versions_of_a_library_with_a_base_address() {
	assert_match "$(readelf -lW "$BUILT/libversions.so")" 'LOAD +0x000000 0x0000000007000000'
	cd "$MNT/bin$BUILT/libversions.so" || return
	mkdir answer{,@V1,@V2}/entry
	"$BUILT/versions"
	saw answer/entry n 1 2
	saw answer@V1/entry n 1
	saw answer@V2/entry n 2
}

test_a_path_with_spaces_hashes_and_colons() {
	cp "$BUILT/gcc-O2" "$TMP/a b#c:d"
	observe "$TMP/a b#c:d" chilly/entry
	saw chilly/entry n 1 2 3 4
}

test_a_loop_at_the_entry_counts_once() {
	local build
	for build in entries-gcc entries-clang; do
		assert_match "$(objdump --disassemble=spin "$BUILT/$build")" $'\t[^\n]*[0-9a-f]+ <spin>'
		observe "$build" spin/{entry,return,call} inlined_spin/entry
		counted spin/entry 3
		counted spin/return 3
		counted spin/call 3
		counted inlined_spin/entry 3
	done
}

test_an_instruction_that_uprobes_refuse_is_stepped_over() { # needs: x86
	assert_match "$(objdump --disassemble=locked "$BUILT/entries-gcc")" $'<locked>:\n[^\n]*lock '
	observe entries-gcc locked/{entry,return}
	counted locked/entry 3
	counted locked/return 3
	assert_refused EPERM mkdir locked/offset/0
}

# The ppc64le kernel would lose the result of an instruction that writes r14 to r31.
test_an_offset_must_start_an_instruction() {
	local address text first='' offset accepted=0 instructions=()
	cd "$MNT/bin$BUILT/gcc-O0" || return
	while read -r address text; do
		instructions[address - ${first:=$address}]=$text
	done < <(objdump --no-show-raw-insn --disassemble=propagated "$BUILT/gcc-O0" | sed -nE '/\.long/d; s/^ +([0-9a-f]+):/0x\1/p')
	for ((offset = 0; offset < $(printf '%s\n' "${!instructions[@]}" | tail -1) + 2; offset++)); do
		text=${instructions[offset]:-}
		if [[ -z $text ]]; then
			assert_refused ERANGE mkdir "propagated/offset/$offset"
		elif [[ $HOSTTYPE == powerpc64le && $text != st* && $text =~ ^[a-z]+\ +r(1[4-9]|[23][0-9]), ]]; then
			assert_refused EPERM mkdir "propagated/offset/$offset"
			assert_contains "$REFUSAL" 'is not an instruction that uprobes can run'
		else
			mkdir "propagated/offset/$offset"
			((++accepted))
		fi
	done
	"$BUILT/gcc-O0" >/dev/null
	[[ $HOSTTYPE != powerpc64le ]] || ((accepted -= 2)) # direct calls skip the global entry
	assert_eq "$(cat propagated/offset/*/log | wc -l)" $((4 * accepted))
	assert_refused EINVAL mkdir twin/offset/0
}

test_markers_have_every_site_and_a_semaphore() {
	local build
	for build in markers-gcc markers-clang; do
		observe "$build" sdt:shop:{sale,audit}/entry
		assert_lines "$(compgen -G 'sdt:*' | sort)" sdt:shop:audit sdt:shop:sale
		assert_lines "$(fields sdt:shop:sale/entry/log)" 'arg1=1 arg2=-5' 'arg1=2 arg2=7'
		saw sdt:shop:audit/entry arg1 42
		assert_refused EOPNOTSUPP mkdir sdt:shop:sale/return
		assert_lacks "$(<sdt:shop:audit/entry/info)" 'shares a page'
	done
	observe markers-packed sdt:shop:audit/entry
	assert_contains "$(unwrapped sdt:shop:audit/entry/info)" 'shares a page'
}
