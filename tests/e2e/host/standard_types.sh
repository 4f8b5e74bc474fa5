# The standard types of C++, Rust and Go, shown and opened as the programmer thinks of them.

source "$CHECKOUT/tests/lib/standard.sh"

CXX_BUILDS=(g++ clang++)
! has tools || CXX_BUILDS+=(libc++) # the sysroots lack it
LONG='"a text too long to lie in the string itself"'

fixtures() {
	build_standard
	fixture standard/declared clang++ -std=c++17 -g values/declared.cc
}

setup() {
	mount_probefs
	WANTED=()
}

# want FUNC/POINT ARGS LINE...: a probe for `check` to make, and the fields that it must record.
want() {
	WANTED+=("$1" "$2" "$(printf '%s\n' "${@:3}")")
}

# check BUILD...: runs each once, under all the probes that are wanted.
check() {
	local build folder i
	for build; do
		folder=$MNT/bin$FIXTURES/standard/$build
		for ((i = 0; i < ${#WANTED[@]}; i += 3)); do
			mkdir "$folder/${WANTED[i]}@$i" || fail "$(<"$MNT/errors")"
			put "$folder/${WANTED[i]}@$i/args" "${WANTED[i + 1]}" || fail "$(<"$MNT/errors")"
		done
		"$FIXTURES/standard/$build"
		for ((i = 0; i < ${#WANTED[@]}; i += 3)); do
			echo "$build ${WANTED[i]} ${WANTED[i + 1]}"
			assert_eq "$(fields "$folder/${WANTED[i]}@$i/log" |
				sed -E 's/ duration=[0-9]+//; s/=0x[0-9a-f]{6,12}\b/=ADDRESS/g')" "${WANTED[i + 2]}"
		done
	done
}

# refused BUILD FUNC ERRNO TEXT WORD...: `args` takes none of the words, and `errors` has the text.
refused() {
	local probe=$MNT/bin$FIXTURES/standard/$1/$2/entry word
	mkdir "$probe"
	for word in "${@:5}"; do
		assert_refused "$3" put "$probe/args" "$word"
		assert_contains "$REFUSAL" "$4"
	done
	rmdir "$probe"
}

test_cxx_defaults() {
	want 'in_[!o]*/entry' '' \
		"s=\"plum jam\" r=$LONG v=\"plum\" p=ADDRESS k=1" \
		's="a\x00b" r="" v="" p=0x0 k=2' \
		"v={1,-2,3} names={\"plum jam\",$LONG} triples={{a=1,b=2,c=3},{a=4,b=5,c=6}} bits={true,false,true} k=1" \
		'v={} names={} triples={} bits={} k=2' \
		's={1,-2,3} two={7,8} text="jam" k=1' \
		'u=ADDRESS s=ADDRESS text=ADDRESS array=ADDRESS k=1' \
		'u=0x0 s=0x0 text=0x0 array=0x0 k=2'
	want 'in_o[pr]*/entry' '' 'o=5 p={x=1,y=2} s="plum jam" k=1' 'o=nullopt p=nullopt s=nullopt k=2' \
		'order.name="plum jam" order.counts={1,-2,3} order.limit=9 order.at=0x0 k=1'
	want in_others/entry 'v map wide d.id d.id_2 w' \
		'v.first=1 v.second=2 map=ADDRESS wide={104,105} id=2 id_2=1 w.held=3'
	check "${CXX_BUILDS[@]}"
}

test_cxx_results() {
	want out_view/return '' 'ret="lum"'
	want out_span/call 'v ret[1]' 'v={1,-2,3} ret[1]=3 ret={-2,3}'
	want out_optional/return '' ret=1 ret=nullopt
	if has x86; then # elsewhere a function need not hand back its result's address
		want out_string/return '' 'ret="plum jam"'
		want out_vector/return '' 'ret={1,2}'
		want out_unique/return 'ret ret->y' 'ret=ADDRESS y=-3'
		want out_shared/return '*ret' '*ret.x=4 *ret.y=-4'
	fi
	check "${CXX_BUILDS[@]}"
}

test_cxx_elements_and_contents() {
	want in_strings/entry 's[1] s[3] r[42] r.size v[k] p:string *p p->len' \
		's[1]=108 s[3]=109 r[42]=102 size=43 v[k]=108 p="plum jam" *p="plum jam" len=8' \
		's[1]=0 s[3]=? r[42]=? size=0 v[k]=? p=? *p=? len=?'
	want in_vectors/entry 'v[2] v[3] v[-1] v[k-2] v:x32[2] names[k] names[0][0] triples[1].c triples.size bits[2] bits[3]' \
		"v[2]=3 v[3]=? v[-1]=? v[k-2]=? v={0x1,0xfffffffe}... names[k]=$LONG names[0][0]=112 c=6 size=2 bits[2]=true bits[3]=?" \
		'v[2]=? v[3]=? v[-1]=? v[k-2]=? v={} names[k]=? names[0][0]=? c=? size=0 bits[2]=? bits[3]=?'
	want in_strings/entry 's:string[4] v:bytes' 's="plum" v="70 6c 75 6d"' 's="a\x00b" v=""'
	want in_spans/entry 's[k] two[1] two[2]' 's[k]=-2 two[1]=8 two[2]=?'
	want in_optionals/entry '*o p->y s:string s->size' '*o=5 y=2 s="plum jam" size=8' '*o=? y=? s=? size=?'
	want in_pointers/entry 'u->x s->y *text text:string array[1] null=(u==0)' \
		'x=3 y=-4 *text="plum jam" text="plum jam" array[1]=6 null=0' 'x=? y=? *text=? text=? array[1]=? null=1'
	check "${CXX_BUILDS[@]}"
}

test_inner_members_can_be_named() {
	want in_strings/entry 'r._M_dataplus._M_p:string s._M_string_length v._M_len' \
		"_M_p=$LONG _M_string_length=8 _M_len=4" '_M_p="" _M_string_length=3 _M_len=0'
	want in_pointers/entry 's._M_ptr->x' x=4 'x=?'
	check g++ clang++
}

# counts BUILD FUNC ARGS FILTER BY ROW...: what a `call` with those settings counts.
counts() {
	local probe=$MNT/bin$FIXTURES/standard/$1/$2/call
	mkdir "$probe"
	{ put "$probe/args" "$3" && put "$probe/filter" "$4" && put "$probe/by" "$5"; } || fail "$(<"$MNT/errors")"
	"$FIXTURES/standard/$1"
	assert_lines "$(sed -E 's/^ +//; s/ +/ /g; s/0x[0-9a-f]{6,}/ADDRESS/' "$probe/top" | sort)" "${@:6}"
	rmdir "$probe"
}

# Saved probes have these names, from when the members were the default fields.
test_other_settings_take_the_members_of_a_field() {
	local probe=$MNT/bin$FIXTURES/standard/go/main.inSlices/entry
	counts go main.inSlices '' 'numbers.len > names.len' 'numbers.len numbers.cap' '1 3 4' '1 65 65'
	counts go main.inSlices 'names=numbers' '' names.len '1 0' '1 3' '1 65'
	counts go main.open 'e=ret.1' 'e.tab != 0' e.type '1 syscall.Errno' '2 *fs.PathError'
	counts go main.inOrder 'o.counts' '' counts.len '1 1'
	counts g++ in_pointers '' 'k == 1' u._M_t._M_t._M_head_impl '1 ADDRESS'
	! has rust || counts rust in_boxes 'n p' '' 'p p.x' '1 ADDRESS 3'
	mkdir "$probe"
	assert_refused EINVAL put "$probe/filter" 'numbers.lenn > 1'
	assert_contains "$REFUSAL" 'has no member'
	put "$probe/filter" 'numbers.len == 3'
	assert_refused EINVAL put "$probe/args" names
	put "$probe/args" numbers
	"$FIXTURES/standard/go"
	assert_eq "$(fields "$probe/log")" 'numbers={1,-2,3}'
}

test_a_cast_that_does_not_fit_is_refused() {
	local build
	for build in g++ "${CXX_BUILDS[-1]}"; do
		refused "$build" in_strings EINVAL 'does not fit' s:u64 v:x64 s:symbol
		refused "$build" in_vectors EINVAL 'does not fit' v:string names:string bits:string 'bits:u8[2]'
		refused "$build" in_optionals EINVAL 'does not fit' o:string p:string
		refused "$build" in_pointers EINVAL 'does not fit' u:string array:string
		refused "$build" in_others EINVAL 'does not fit' v:string map:string wide:string
		refused "$build" in_spans EINVAL 'len or size is its length' s.count
	done
	refused go main.inSlices EINVAL 'does not fit' numbers:string names:u64
	refused go main.inInterface EINVAL 'does not fit' value:string 'value:u8[4]'
}

test_a_class_that_is_only_declared_says_so() {
	refused declared in_declared ENODATA -fstandalone-debug v:string 'v[0]' v.size
	want in_declared/entry '' 'v=ADDRESS k=1'
	check declared
}

test_rust() { # needs: rust
	want 'standard::in_*/entry' '' 's="plum jam" r="plum jam" boxed="fig" k=1' \
		'v={1,-2,3} names={"plum jam"} bytes={114,97,119} k=1' 'v={} names={} bytes={} k=2' \
		's={1,-2,3} points={{x=1,y=2}} words={"a","b"}' \
		'n=-5 p.x=3 p.y=-3 text="plum jam" holder.id=4 holder.large=ADDRESS' \
		'order.name="plum jam" order.counts={4} order.at.x=1 order.at.y=2 k=1'
	want standard::in_vectors/entry 'v[k] v.len names[0] bytes:string' \
		'v[k]=-2 len=3 names[0]="plum jam" bytes="raw"' 'v[k]=? len=0 names[0]=? bytes=""'
	want standard::in_slices/entry 's[3] s.length points[0].y words[1]' 's[3]=? length=3 y=2 words[1]="b"'
	want in_boxes/entry 'n:x64 *n p->y text[1] text.vec.len holder.large.points[19].x' \
		'n=ADDRESS *n=-5 y=-3 text[1]=108 len=8 x=0'
	want standard::out_box/return '' 'ret.x=3 ret.y=-3'
	want standard::out_slice/return '' 'ret={-2,3}'
	! has x86 || want 'standard::out_[sv][te]*/return' '' 'ret="n=1"' 'ret={1,2}'
	check rust
}

test_go() {
	local a b zeros
	a=$(printf 'a%.0s' {1..63}) b=$(printf 'b%.0s' {1..63}) zeros=$(printf '0,%.0s' {1..31})
	want main.inSlices/entry '' 'numbers={1,-2,3} names={"a","b"} points={{x=1,y=2}}' \
		'numbers={} names={} points={}' \
		"numbers={${zeros}0}... names={\"\",\"\",\"\",\"\",\"\",\"\",\"\",\"\"}... points={}"
	want main.inSlices/entry 'numbers[3] numbers.len names[1] points[0].y' \
		'numbers[3]=? len=3 names[1]="b" y=2' 'numbers[3]=? len=0 names[1]=? y=?' \
		'numbers[3]=0 len=65 names[1]="" y=?'
	want main.inInterface/entry value value=nil value=int value=main.point 'value=*main.point' \
		"value=struct%20{%20A$a%20int;%20B$b%20int%20}" 'value=?'
	want main.inOrder/entry 'o o.err.type data text=data:string' \
		'o.name="plum" o.counts={4} o.err=syscall.Errno type="syscall.Errno" data={114,97,119} text="raw"'
	want main.inOrder/entry 'errno=(*syscall.Errno)(o.err.data)[0]
		at=((long)&(*fs.PathError)(o.err.data).Path - (long)o.err.data)' 'errno=1 at=16'
	want main.open/call '' 'n=0 ret.0={1,2} ret.1=nil' 'n=1 ret.0={} ret.1=syscall.Errno' \
		'n=2 ret.0={} ret.1=*fs.PathError' 'n=2 ret.0={} ret.1=*fs.PathError'
	check go
}
