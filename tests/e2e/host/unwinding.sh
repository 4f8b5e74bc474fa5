# C++, Rust and Go: their names, and return probes that leave the program running.
source "$CHECKOUT/tests/lib/sites.sh"

build_go() {
	GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build -o "$OUT" "$1"
}

fixtures() {
	fixture sites/names-g++ g++ -O2 -g sites/names.cc
	fixture sites/names-clang++ clang++ -O2 -g sites/names.cc
	! has rust || fixture sites/names-rust rustc -O -g sites/names.rs
	fixture sites/growth build_go sites/growth.go
	fixture sites/entries-O2 gcc -O2 -g sites/entries.c
}

setup() {
	mount_probefs
}

test_cxx_names() {
	local build names=(shop::Cart::{add,operator%2F,label} 'shop::pair<int,%20char>' shop::hidden)
	for build in names-g++ names-clang++; do
		has_symbol "$build" '_ZN4shop4Cart5labelB5cxx11Ei[^ ]*'
		observe "$build" "${names[@]/%//entry}"
		assert_eq "$(compgen -G 'shop::*' | sort)" "$(printf '%s\n' "${names[@]}" | sort)"
		saw shop::Cart::add/entry n 1 2
		saw shop::Cart::operator%2F/entry n 3
		saw shop::Cart::label/entry n 4
		saw 'shop::pair<int,%20char>/entry' n 5
		counted shop::hidden/entry 1
	done
	observe names-clang++ _ZN4shop4Cart3addEli/entry
	saw _ZN4shop4Cart3addEli/entry n 2
}

test_cxx_exceptions_pass_through_a_return_probe() {
	local build handler
	handler=main/line/$(line_of sites/names.cc 'in the handler')
	for build in names-g++ names-clang++; do
		observe "$build" risky/{return,call} {sometimes_relay,relay}/return
		assert_eq "$(<"$TMP/output")" 'caught 2'
		saw risky/return ret 0 20 40
		saw risky/call n 0 2 4
		saw sometimes_relay/return ret 7
		saw relay/return ret 40
	done
	observe names-g++ "$handler"
	counted "$handler" 2
}

test_rust_panics_pass_through_a_return_probe() { # needs: rust
	observe names-rust names::shop::risky/{entry,return}
	assert_eq "$(<"$TMP/output")" 'caught 2'
	saw names::shop::risky/entry n 0 1 2 3
	saw names::shop::risky/return ret 0 20
}

test_go_stacks_grow_under_probes() {
	observe growth main.descend/{entry,return,call} 'main.(*Cart).Add/entry' runtime.copystack/entry
	assert_eq "$(<"$TMP/output")" 299
	assert test "$(wc -l <runtime.copystack/entry/log)" -ge 3
	saw main.descend/entry depth {299..0}
	saw main.descend/return ret {0..299}
	saw main.descend/call depth {0..299}
	saw 'main.(*Cart).Add/entry' n 299
}

test_go_lines() {
	local line
	line=$(line_of sites/growth.go 'ballast[depth%64] = depth')
	observe growth main.descend/line/{+0,+2,"$line"} main.descend/line/+4
	counted main.descend/line/+0 300
	counted main.descend/line/+2 300
	counted "main.descend/line/$line" 300
	counted main.descend/line/+4 1
}

test_c_returns_past_64_deep_and_around_longjmp() {
	observe entries-O2 {deep,leap}/return
	saw deep/return ret {0..99} {0..99} {0..99}
	saw leap/return ret 0 2
	assert_refused EPERM mkdir _start/return
}
