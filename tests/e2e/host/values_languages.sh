# Values in C++, Rust and Go programs, which have conventions of their own.

source "$CHECKOUT/tests/lib/strings.sh"
source "$CHECKOUT/tests/lib/values.sh"

build_go() {
	GOCACHE=$FIXTURES/values/go-cache go build -gcflags="$2" -o "$OUT" "$1"
}

fixtures() {
	local level
	for level in 0 2; do
		fixture "values/g++-O$level" g++ -O$level -g values/classes.cc
		fixture "values/clang++-O$level" clang++ -O$level -g values/classes.cc
		! has rust || fixture "values/rust-O$level" rustc -C opt-level=$level -g values/values.rs
	done
	fixture values/go build_go values/values.go ''
	fixture values/go-N build_go values/values.go '-N -l'
}

setup() {
	mount_probefs
}

test_cxx_classes_and_references() {
	local build held=11
	has x86 || held='?' # elsewhere a function need not hand back its result's address
	for build in {g++,clang++}-O{0,2}; do
		assert_recorded "$build" shop::Item::in_method/call 'this->id this->price count size shop::opened' \
			'id=7 price=30 count=2 size=Large shop::opened=12 ret=279'
		assert_recorded "$build" shop::in_references/entry 'number plain plain.b *plain' \
			'number=41 plain=ADDRESS b=3 *plain.a=2 *plain.b=3'
		assert_recorded "$build" shop::in_classes/entry '' \
			'owner.held=5 plain.a=2 plain.b=3 wrapper.owner.held=6 last=9'
		assert_recorded "$build" shop::in_result/call '' "first=11 ret.held=$held"
	done
}

test_a_class_that_clang_leaves_out_shifts_nothing() {
	assert_recorded g++-O0 shop::in_unused/entry 'first last' 'first=2 last=3'
	assert_recorded clang++-O0 shop::in_unused/entry '' 'first=2 last=?'
}

test_calls_of_a_function_that_is_one_instruction() {
	local probe=$MNT/bin$FIXTURES/values/clang++-O2/shop::empty/call
	assert_recorded clang++-O2 shop::empty/call '' n=1 n=2
	assert_eq "$(grep -c '^site' <<<"$INFO")" 1
	assert_recorded clang++-O2 'shop::[ei][md]*/call' '' n=1 "n=$(has clang-locations && echo 2 || echo '?') ret=2" n=2
	mkdir "$probe"
	put "$probe/filter" 'n == 2 && duration < 1ms'
	"$FIXTURES/values/clang++-O2"
	assert_lines "$(fields "$probe/log")" 'n=2 duration=0'
	assert_eq "$(value_of "$probe/hist" count) $(value_of "$probe/stats" unpaired)" '1 0'
}

test_rust_scalars_and_strings() { # needs: rust
	local build
	for build in rust-O{0,2}; do
		assert_recorded "$build" in_scalars/call '' 'a=-3 ratio=? b=4 yes=true ret=-6'
		assert_recorded "$build" in_text/entry '' 'text="hello" after=7'
		assert_recorded "$build" point/entry 'p.x p.y' 'x=-1 y=2'
	done
}

test_go_registers_and_strings() {
	local build
	for build in go go-N; do
		assert_recorded "$build" 'main.in[ST]*/entry' '' 'a=-3 ratio=? b=4 yes=true' \
			'text="hello" p.x=1 p.y=-2 after=7' 'pair={-1,-2} a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 i=9 j=10'
		record "$build" main.measure/entry ''
		assert_lines "$(shorten <<<"$RECORDED")" 'text="" after=0' 'text="4096g" after=4096' \
			'text="4096g"... after=4097'
		assert_recorded "$build" main.bytes/entry 'data:string data.len p.y main.level' \
			'data="raw" len=3 y=6 level=12'
		assert_recorded "$build" main.divide/call '' \
			'a=17 b=5 ret.quotient=3 ret.err=nil'
		assert_recorded "$build" 'main.larger*/entry' '' 'a=3 b=4'
		assert_recorded "$build" main.blank/return '' 'ret.0=1 ret.second=2'
		record "$build" main.skips/entry ''
		assert_eq "${RECORDED##*$'\n'}" 'second=20 fourth=40'
		assert_recorded "$build" main.divide/return 'ret.quotient' 'ret.quotient=3'
	done
}

test_go_calls_pair_while_the_stack_moves() {
	local n expected=()
	for n in {0..40}; do
		expected+=("n=$n ret=$((n * (n + 1) / 2))")
	done
	assert_recorded go main.deep/call '' "${expected[@]}"
}
