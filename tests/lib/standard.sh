# For test files that probe the programs with the standard types of C++, Rust and Go.

source "$CHECKOUT/tests/lib/test.sh"

build_standard_go() {
	GOCACHE=$FIXTURES/values/go-cache go build -o "$OUT" "$1"
}

build_standard() {
	fixture standard/g++ g++ -std=c++20 -O2 -g values/standard.cc
	fixture standard/clang++ clang++ -std=c++20 -O0 -g values/standard.cc
	! has tools || fixture standard/libc++ clang++ -std=c++20 -stdlib=libc++ -O1 -g values/standard.cc
	! has rust || fixture standard/rust rustc -g values/standard.rs
	fixture standard/go build_standard_go values/standard.go
}
