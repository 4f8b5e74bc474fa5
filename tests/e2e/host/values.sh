# Values in C programs: each is right or `?`, whatever the compiler did with it.
# shellcheck disable=SC2016 # $params and its like are words of the args language

source "$CHECKOUT/tests/lib/strings.sh"
source "$CHECKOUT/tests/lib/values.sh"

BUILDS=(gcc-O0 gcc-O2 clang-O0 clang-O2)
# The builds whose DWARF can be followed past a function's entry.
LOCATED=(gcc-O0 gcc-O2 clang-O0)
! has clang-locations || LOCATED+=(clang-O2)
NARROW_BUILDS=(gcc-O0-m32 gcc-O2-m32 clang-O0-m32 clang-O2-m32)
has x86 || NARROW_BUILDS=()
# Only x86-64 passes a structure of a double and an integer partly in a floating-point register.
WEIGHT=0.5
! has x86 || WEIGHT='?'

fixtures() {
	local build flags
	for build in "${BUILDS[@]}" "${NARROW_BUILDS[@]}" gcc-O2-gdwarf-4; do
		read -ra flags <<<"$(sed -E 's/-(O|m|g)/ &/g' <<<"$build")"
		fixture "values/$build" "${flags[@]}" -g values/values.c values/main.c \
			-idirafter "/usr/include/$(gcc -print-multiarch)" # -m32 does not look there for sys/sdt.h
		[[ $build != *-O2 && $build != *-O2-m32 ]] ||
			fixture "values/clones-$build" "${flags[@]}" -O3 -g values/clones.c
	done
	fixture values/clang-lto clang -O2 -g -flto -fuse-ld=lld -fno-inline values/values.c values/main.c
	! has x86 || fixture values/late gcc -O2 values/late.c
	fixture values/pages "$CC" -O2 -g values/pages.c
	fixture values/untyped gcc -O2 values/values.c values/main.c
	fixture values/liblevel.so gcc -O2 -g -shared -fPIC values/library.c
	fixture values/library-user gcc -O2 -g -no-pie -fno-pie values/library_user.c \
		-L"$FIXTURES/values" -llevel -Wl,-rpath,"$FIXTURES/values"
}

setup() {
	mount_probefs
}

test_parameters_follow_their_types() {
	local build yes e p m fits spills
	for build in "${BUILDS[@]}" gcc-O2-gdwarf-4; do
		yes=true e=5 m="m.weight=$WEIGHT m.count=3" fits="fits.weight=$WEIGHT fits.count=6"
		p='p.x=1 p.y=-2' spills=spills.weight=0.25
		case $HOSTTYPE-$build in
		aarch64-clang-O2) # its DWARF gives these no place until after the entry
			yes='?' m='m.weight=? m.count=?' fits='fits.weight=? fits.count=?' ;;
		powerpc64le-clang-O2) # its DWARF has these in no register that exists
			p='p.x=? p.y=?' spills='spills.weight=?' ;;
		powerpc64le-*-O0) e='?' ;; # it follows a long double, whose alignment varies
		esac
		assert_recorded "$build" 'in_*/entry' '' \
			'a=-1 b=255 c=-300 d=65535 e=-70000 f=4000000000 g=-5000000000 h=18446744073709551615' \
			"yes=$yes colour=BELOW unnamed=3 pointer=0x1234 callback=twice" \
			"a=? b=2 c=? d=? e=$e" \
			"$p $m b.a=4 b.b=5 b.c=-6 k.tag=7 k.number=8 last=9" \
			"a=1 b=2 c=3 d=4 e=5 $fits $spills spills.count=7 f=8" \
			'a=11 b=12' 'cpu_=1 ret_=2 time_=3' 'n=5' 'n=6' 'count=2'
	done
}

test_parameters_of_32_bit_programs() { # needs: x86
	local build yes
	for build in "${NARROW_BUILDS[@]}"; do
		yes=true
		[[ $build != clang-O2-m32 ]] || yes='?' # its DWARF says that it is optimised out
		assert_recorded "$build" 'in_*/entry' '' \
			'a=-1 b=255 c=-300 d=65535 e=-70000 f=4000000000 g=-5000000000 h=18446744073709551615' \
			"yes=$yes colour=BELOW unnamed=3 pointer=0x1234 callback=twice" \
			'a=1.5 b=2 c=3.5 d=? e=5' \
			'p.x=1 p.y=-2 m.weight=0.5 m.count=3 b.a=4 b.b=5 b.c=-6 k.tag=7 k.number=8 last=9' \
			'a=1 b=2 c=3 d=4 e=5 fits.weight=0.5 fits.count=6 spills.weight=0.25 spills.count=7 f=8' \
			'a=11 b=12' 'cpu_=1 ret_=2 time_=3' 'n=5' 'n=6' 'count=2'
		assert_recorded "$build" in_variadic/entry 'arg1:s32 arg3:s32 counter' 'arg1=2 arg3=20 counter=-7'
		assert_recorded "$build" in_result_in_memory/call '' 'a=11 b=12 ret.a=11 ret.b=12 ret.c=23'
		assert_recorded "$build" out_wide/return '' 'ret=-5000000000'
		assert_recorded "$build" out_string/return '' 'ret="result"'
		assert_recorded "$build" strings/entry 'text text[1] size plain:string plain[1] all=plain:u8[2] null[0]' \
			'text="text" text[1]=101 size=3 plain="plain" plain[1]=108 all={112,108} null[0]=?'
		assert_recorded "$build" walk/entry 'node->id next=node->next->id node->next->name' \
			'id=1 next=2 name=""' 'id=2 next=? name=?' 'id=? next=? name=?'
	done
}

test_a_32_bit_pointer_is_followed_from_a_register() { # needs: x86
	assert_recorded gcc-O2-m32 find/return 'ret->id ret->name ret->grid[1]' \
		'id=2 name="" grid[1]={0,0,0}' 'id=? name=? grid[1]=?'
}

test_results_follow_their_types() {
	local build big='ret.a=1 ret.b=-2 ret.c=3'
	has x86 || big='ret.a=? ret.b=? ret.c=?' # elsewhere a function need not hand back its result's address
	for build in "${BUILDS[@]}"; do
		assert_recorded "$build" 'out_*/return' '' 'ret=-5' 'ret=-5000000000' 'ret=true' \
			'ret=BELOW' 'ret="result"' 'ret.x=-1 ret.y=2' "ret.weight=$WEIGHT ret.count=77" \
			"$big" 'ret=?' ''
		assert_recorded "$build" find/return 'ret->id' 'id=2' 'id=?'
		assert_recorded "$build" find/call 'id found=ret->id' \
			'id=2 found=2 ret=ADDRESS' 'id=3 found=? ret=0x0'
		assert_recorded "$build" in_built_ins/call 'ret_ cpu' 'ret_=2 cpu_=1'
	done
}

test_character_pointers() {
	local build
	for build in "${BUILDS[@]}"; do
		assert_recorded "$build" strings/entry '' \
			'text="text" buffer=ADDRESS size=3 plain=ADDRESS null=?'
		assert_recorded "$build" strings/entry \
			'text:x64 buffer:string plain:string bytes=buffer:u8[3] plain[1] null[0]' \
			'text=ADDRESS buffer="buffer" plain="plain" bytes={98,117,102} plain[1]=108 null[0]=?'
	done
}

test_a_string_that_is_too_long_is_cut_and_marked() {
	record gcc-O2 compare/entry ''
	assert_lines "$(shorten <<<"$RECORDED")" 'left="1a" right=?' 'left="4096x"... right="1b"'
}

test_members() {
	local build
	for build in "${BUILDS[@]}" gcc-O2-gdwarf-4; do
		assert_recorded "$build" walk/entry 'node->id next=node->next->id node->high' \
			'id=1 next=2 high=2' 'id=2 next=? high=0' 'id=? next=? high=?'
		assert_first "$build" walk/entry 'node->negative node->flag node->wide node->colour' \
			'negative=-3 flag=1 wide=-5000000000 colour=GREEN'
		assert_first "$build" walk/entry 'node->name node->full node->label node->scratch:string' \
			'name="first" full="full" label="a \"label\"\n" scratch="scratch"'
		assert_first "$build" walk/entry \
			'node->grid[1] node->grid[1][2] node->corners[1] node[0].ratio node->callback' \
			'grid[1]={4,5,-6} grid[1][2]=-6 corners[1].x=3 corners[1].y=4 ratio=0.25 callback=twice'
	done
}

test_casts_and_raw_fetches() { # needs: x86
	assert_recorded gcc-O2 in_integers/entry 'a:u8 b:s8 c:x e:s64 f:x16 g:u32 bits=d:b4@2/16' \
		'a=255 b=-1 c=0xfed4 e=-70000 f=0x2800 g=3589934592 bits=15'
	assert_recorded gcc-O2 in_integers/entry '%di:s8 x=%RSI:U8 $arg3:s16 arg7:s64 h=$stack2 k=\42:u8' \
		'di=-1 x=255 arg3=-300 arg7=-5000000000 h=0xffffffffffffffff k=42'
	assert_recorded gcc-O2 walk/entry 'id=+0(%di):s32 next=+0(+8(%di)):u32 @counter:s32 y=@origin+4:s32' \
		'id=1 next=2 counter=-7 y=-4' 'id=2 next=? counter=-7 y=-4' 'id=? next=? counter=-7 y=-4'
	assert_recorded gcc-O2 strings/entry 'a=+1(%di):string b=arg1:string c=+0(%di):x8[2] $comm' \
		'a="ext" b="text" c={0x74,0x65} comm_="gcc-O2"'
	assert_recorded gcc-O2 out_narrow/return '$retval:s8' 'ret=-5'
}

test_globals() {
	local build
	for build in "${BUILDS[@]}"; do
		assert_first "$build" walk/entry 'counter origin banner table calls second.id' \
			'counter=-7 origin.x=3 origin.y=-4 banner="static text" table={1,2,65535} calls=41 id=2'
		! has x86 || assert_first "$build" walk/entry per_thread per_thread=9 # arm64 may not have saved its pointer yet
		assert_recorded "$build" out_bool/return 'ret counter' 'ret=true counter=-7'
	done
}

test_a_librarys_global_is_read_where_the_program_moved_it() { # needs: copy-relocations
	local probe=$MNT/bin$FIXTURES/values/liblevel.so/get_level/entry
	assert_match "$(readelf -r "$FIXTURES/values/library-user")" '_COPY .* shared_level'
	mkdir "$probe"
	put "$probe/args" shared_level
	"$FIXTURES/values/library-user"
	assert_eq "$(fields "$probe/log")" shared_level=2
}

test_locals_in_a_loop() {
	local build line limit
	line=$(line_of values/values.c 'in the loop')
	assert_dwarf_has gcc-O2 DW_OP_piece DW_AT_const_value DW_OP_fbreg DW_AT_GNU_locviews
	assert_dwarf_has clang-O2 DW_OP_piece DW_AT_const_value DW_OP_fbreg
	for build in "${LOCATED[@]}" gcc-O2-gdwarf-4 "${NARROW_BUILDS[@]:0:3}"; do
		limit=3
		[[ $HOSTTYPE-$build != powerpc64le-gcc-O2* ]] || limit='?' # described by its value at the entry
		assert_recorded "$build" "locals/line/$line" 'limit constant pieces.x in_frame sum i square' \
			"limit=$limit constant=-12 x=3 in_frame={3,8} sum=0 i=0 square=0" \
			"limit=$limit constant=-12 x=3 in_frame={3,8} sum=0 i=1 square=1" \
			"limit=$limit constant=-12 x=4 in_frame={3,8} sum=1 i=2 square=4"
	done
}

test_a_struct_in_pieces() { # needs: clang-locations
	local line y=(21 21 20)
	line=$(line_of values/values.c 'pieces.x += sum')
	[[ $HOSTTYPE != aarch64 ]] || y=(21 20 18) # the next line's instruction was moved before this one's
	assert_recorded clang-O2 "locals/line/$line" pieces \
		"pieces.x=3 pieces.y=${y[0]}" "pieces.x=3 pieces.y=${y[1]}" "pieces.x=4 pieces.y=${y[2]}"
}

# On ppc64le the addition takes no probe, and beside it `total` has its next value.
test_a_line_does_not_show_its_own_result() {
	local build line
	line=$(line_of values/values.c 'it outlives calls')
	for build in "${BUILDS[@]}"; do
		record "$build" "accumulated/line/$line" 'total step'
		case $HOSTTYPE-$build in
		*-O0) assert_eq "$RECORDED" 'total=100 step=7' ;;
		powerpc64le-*) assert_eq "$RECORDED" 'total=? step=7' ;;
		*) assert_match "$RECORDED" '^total=(100|\?) step=7$' ;;
		esac
	done
	assert_recorded gcc-O2 "accumulated/line/$((line + 2))" 'total step' 'total=107 step=7'
}

test_a_line_shows_the_result_of_the_line_before() {
	local comment='no loop'
	[[ $HOSTTYPE != powerpc64le ]] || comment='a ppc64le loop'
	assert_recorded gcc-O2 "raised/line/$(line_of values/values.c "$comment")" level level=105
}

test_a_local_is_not_shown_before_it_is_set() {
	local build line
	line=$(line_of values/values.c 'int product =')
	for build in gcc-O0 clang-O0 gcc-O2; do
		assert_recorded "$build" "computed/line/$line" '' 'a=-6 b=8 plus=-1' 'a=6 b=-8 plus=11'
		assert_recorded "$build" "computed/line/$line" 'plus shifted' 'plus=-1 shifted=?' 'plus=11 shifted=?'
	done
}

test_values_computed_from_registers() {
	local build line rest
	line=$(line_of values/values.c 'all four are dead')
	assert_dwarf_has gcc-O2 'DW_OP_mul; DW_OP_stack_value' 'DW_OP_shra; DW_OP_stack_value'
	for build in "${LOCATED[@]}" "${NARROW_BUILDS[@]:1:1}"; do
		rest='shifted=-4 widened=-2'
		[[ $build != *-O2 ]] || rest='shifted=? widened=?' # their DWARF makes -8 unsigned
		if [[ $HOSTTYPE-$build == aarch64-clang-O2 ]]; then
			# Its DWARF computes `product` from a register one instruction before that is set.
			assert_recorded "$build" "computed/line/$line" 'a b plus shifted widened' \
				'a=-6 b=8 plus=-1 shifted=4 widened=2' "a=6 b=-8 plus=11 $rest"
			continue
		elif [[ $HOSTTYPE-$build == powerpc64le-gcc-O2 ]]; then
			# Registers hold an int with its sign, and `a` is described by its value at the entry.
			assert_recorded "$build" "computed/line/$line" '' 'b=8 plus=-1 product=-48 shifted=4 widened=2' \
				'b=-8 plus=11 product=-48 shifted=-4 widened=-2'
			continue
		fi
		assert_recorded "$build" "computed/line/$line" '' 'a=-6 b=8 plus=-1 product=-48 shifted=4 widened=2' \
			"a=6 b=-8 plus=11 product=-48 $rest"
	done
}

test_lines_that_share_an_address_have_their_own_values() {
	assert_recorded gcc-O2 "in_changed/line/$(line_of values/values.c 'n += 100')" '' 'n=5'
	assert_recorded gcc-O2 "in_changed/line/$(line_of values/values.c 'return n * 3')" '' 'n=105'
}

test_a_parameter_that_is_overwritten_at_once() {
	assert_recorded gcc-O2 overwritten/entry '' 'a=1 b=2'
	assert_recorded clang-O2 overwritten/entry '' 'a=? b=2'
}

test_parameters_of_inlined_instances() {
	local build
	for build in "${LOCATED[@]}"; do
		assert_recorded "$build" inlined/entry '' 'value=4 fixed=10' 'value=5 fixed=-20'
	done
}

test_members_behind_a_pointer_that_was_optimised_away() {
	assert_dwarf_has gcc-O2 DW_OP_implicit_pointer
	assert_recorded gcc-O2 by_pointer/entry 'p p->x p->y' 'p=? x=4 y=30'
}

test_the_first_line_precedes_the_prologue() {
	local build first=0
	[[ $HOSTTYPE != powerpc64le ]] || first=8 # direct calls skip the global entry
	for build in "${BUILDS[@]}"; do
		assert_recorded "$build" "in_built_ins/offset/$first" 'cpu ret time' 'cpu_=1 ret_=2 time_=3'
	done
	assert_recorded gcc-O0 in_built_ins/line/+1 '' 'cpu_=1 ret_=2 time_=3'
	! has x86 || assert_recorded gcc-O0 in_built_ins/offset/1 cpu 'cpu_=?'
}

test_parameters_that_the_optimiser_moved() {
	local build
	assert_contains "$(nm "$FIXTURES/values/clones-gcc-O2")" drops.constprop fixes.constprop splits.isra
	for build in gcc-O2 clang-O2 "${NARROW_BUILDS[@]:1:1}" "${NARROW_BUILDS[@]:3}"; do
		assert_recorded "clones-$build" drops/entry '' 'unused=? kept=8 also_kept=9'
		assert_recorded "clones-$build" fixes/entry '' 'always_five=5 varies=7' 'always_five=5 varies=8'
		assert_recorded "clones-$build" splits/entry '' 'pair=? after=10'
	done
}

test_a_result_that_no_caller_reads_may_be_dropped() {
	local build
	for build in clang-O2 "${NARROW_BUILDS[@]:3}"; do
		assert_recorded "clones-$build" 'yields_*/return' '' 'ret=?' ret=49 ret=7 'ret.first=? ret.second=?'
		assert_recorded "clones-$build" lends_its_local/return '' 'ret=?'
	done
}

test_an_entry_after_an_instruction_that_takes_no_probe() { # needs: x86
	assert_match "$(objdump -d "$FIXTURES/values/late")" $'<converts>:\n[^\n]*vcvttss2si %xmm0,%edi'
	assert_recorded late converts/entry 'arg1 arg2' 'arg1=? arg2=?'
	assert_recorded late clears/entry 'arg1 arg2' 'arg1=0x3 arg2=0x4'
	assert_recorded late exchanges/entry arg2 'arg2=?'
	assert_recorded late increments/entry arg2 'arg2=0x6'
}

test_link_time_optimisation_changes_external_functions_too() {
	local k='k.tag=7 k.number=8'
	has x86 || k='k.tag=? k.number=?' # there it comes in a register, which the optimiser dropped
	assert_match "$(nm "$FIXTURES/values/clang-lto")" ' t in_last_register'
	assert_recorded clang-lto in_last_register/entry 'a e f' 'a=1 e=5 f=8'
	assert_recorded clang-lto in_structs/entry 'k last' "$k last=9"
	assert_recorded clang-lto out_big/return '' 'ret.a=? ret.b=? ret.c=?'
}

test_marker_arguments() {
	local build
	for build in "${BUILDS[@]}" "${NARROW_BUILDS[@]}"; do
		assert_recorded "$build" sdt:values:marker/entry '' \
			'arg1=-1 arg2=200 arg3=-42 arg4=-7 arg5=-4 arg6=0'
	done
	assert_recorded gcc-O2 sdt:values:marker/entry 'level=arg4:x' 'level=0xfffffff9'
}

test_without_types_arguments_are_words() {
	local probe=$MNT/bin$FIXTURES/values/untyped/in_last_register/entry sixth=0x6
	has x86 || sixth=0x3fe0000000000000 # the structure's double, 0.5, comes in an integer register
	assert_recorded untyped in_last_register/entry '' \
		"arg1=0x1 arg2=0x2 arg3=0x3 arg4=0x4 arg5=0x5 arg6=$sixth"
	assert_recorded untyped out_wide/return '' 'ret=0xfffffffed5fa0e00'
	assert_recorded untyped out_wide/return 'counter:s32' 'counter=-7'
	mkdir "$probe"
	assert_refused ENODATA put "$probe/args" fits
	assert_refused ENODATA put "$probe/args" counter
	assert_contains "$REFUSAL" counter:u64
}

test_a_name_that_only_some_functions_have() {
	assert_recorded gcc-O2 'in_[cv]*/entry' 'n count' 'n=5 count=?' 'n=? count=2'
}

test_args_reads_back_as_it_means() {
	local function=$MNT/bin$FIXTURES/values/gcc-O2
	mkdir "$function/"{in_built_ins/entry,find/call,find/return,'in_*/entry'}
	assert_eq "$(<"$function/in_built_ins/entry/args")" 'cpu_ ret_ time_'
	assert_eq "$(<"$function/find/call/args")" 'node id ret'
	assert_eq "$(<"$function/find/return/args")" ret
	assert_eq "$(<"$function/in_*/entry/args")" '$params'
	printf '\r\n  id \t node->id:X32\r\n\r\n' >"$function/find/call/args"
	assert_eq "$(<"$function/find/call/args")" 'id node->id:X32'
}

test_refusals_name_what_exists() {
	local find=$MNT/bin$FIXTURES/values/gcc-O2/find
	mkdir "$find/entry" "$find/return"
	assert_refused EINVAL put "$find/entry/args" nod
	assert_contains "$REFUSAL" nod 'node id'
	assert_refused EINVAL put "$find/entry/args" 'node->nxt'
	assert_contains "$REFUSAL" 'struct node' ' next ' ' high'
	assert_refused EINVAL put "$find/entry/args" 'node->grid[2]'
	assert_refused EINVAL put "$find/entry/args" 'id:string'
	assert_refused EINVAL put "$find/entry/args" '%xmm0'
	assert_contains "$REFUSAL" "$ARG1"
	assert_refused EINVAL put "$find/entry/args" 'id, node'
	assert_contains "$REFUSAL" comma
	assert_refused EINVAL put "$find/entry/args" ret
	assert_refused EINVAL put "$find/return/args" id
	assert_contains "$REFUSAL" '`call`'
	assert_refused E2BIG put "$find/entry/args" "$(printf '%s ' +{1..7}"($ARG1):u64[64]")"
	assert_eq "$(<"$find/entry/args")" 'node id'
}

# The link leads to itself.
test_a_long_chain_of_pointers_is_followed() {
	local far=link
	far+=$(printf -- '->next%.0s' {1..31})
	assert_recorded pages at_ring/entry "far=$far->after" 'far=-3'
}

test_as_many_strings_as_args_takes_are_all_recorded() {
	assert_first gcc-O2 walk/entry "$(echo name{1..100}='node->name')" "$(echo name{1..100}='"first"')"
}
