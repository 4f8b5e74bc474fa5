# The name that the source gives a template or a generic function takes in all its instances.
# needs: clang-locations
source "$CHECKOUT/tests/lib/sites.sh"

build_go() {
	GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build -ldflags="$2" -o "$OUT" "$1"
}

fixtures() {
	fixture sites/generics-g++ g++ -O2 -g sites/generics.cc
	fixture sites/generics-clang++ clang++ -O0 -g sites/generics.cc
	fixture sites/generics-bare g++ -O1 sites/generics.cc
	if has rust; then
		fixture sites/generics-legacy rustc -g --crate-name shop sites/generics.rs
		fixture sites/generics-v0 rustc -g --crate-name shop -Csymbol-mangling-version=v0 sites/generics.rs
	fi
	fixture sites/generics-go build_go sites/generics.go ''
	fixture sites/generics-go-s build_go sites/generics.go '-s -w'
	fixture sites/generics-go-w build_go sites/generics.go -w
}

setup() {
	mount_probefs
}

test_cxx_templates() {
	local build probe
	for build in g++ clang++; do
		observe "generics-$build" twice/call 'twice<long>/entry' shop::Jar::{Jar,'operator<<',fill,peek}/entry
		saw twice/call k 1 2 3
		assert_lines "$(cut -d' ' -f5 twice/call/log)" 'twice<int>/call' 'twice<long>/call' twice/call
		saw 'twice<long>/entry' k 2
		counted shop::Jar::peek/entry 3
		for probe in shop::Jar::{Jar,'operator<<',fill}/entry; do
			saw "$probe" k 1 2 3
		done
		assert_errno ENOENT ls 'twice<char>'
		assert_errno ENOENT ls shop::Jar
	done
	observe generics-clang++ shop::Jar::fill/line/+2
	saw shop::Jar::fill/line/+2 k 1 2 3
}

test_cxx_templates_without_dwarf() {
	observe generics-bare {twice,shop::Jar::fill}/entry
	counted twice/entry 3
	counted shop::Jar::fill/entry 3
}

test_rust_generics_and_methods_in_both_manglings() { # needs: rust
	local build
	for build in legacy v0; do
		observe "generics-$build" shop::{widen,Jar::fill,Sq::grow,Sq::area}/entry
		saw shop::widen/entry k 1 2
		saw shop::Jar::fill/entry k 1 2
		saw shop::Sq::grow/entry k 1
		saw shop::Sq::area/entry k 1
	done
	observe generics-v0 {'shop::widen::<u32>','<shop::Sq%20as%20shop::Shape>::grow'}/entry
	saw 'shop::widen::<u32>/entry' k 2
	saw '<shop::Sq%20as%20shop::Shape>::grow/entry' k 1
}

test_go_generics() {
	local build probe instances
	observe generics-go {main.Twice,'main.(*Jar).Fill'}/{entry,call}
	for probe in {main.Twice,'main.(*Jar).Fill'}/{entry,call}; do
		saw "$probe" k 1 2 3
	done
	for build in generics-go-{s,w}; do
		observe "$build" {main.Twice,'main.(*Jar).Fill'}/{entry,call}
		saw main.Twice/entry arg2 0x1 0x2 0x3 # the first is the instance's dictionary
		counted main.Twice/call 3
		counted 'main.(*Jar).Fill/entry' 3
		saw 'main.(*Jar).Fill/call' ret 0x1 0x2 0x3
	done
	instances=(main.Twice?go.shape.string*)
	observe generics-go-w "${instances[0]}/entry"
	saw "${instances[0]}/entry" arg2 0x2
}
