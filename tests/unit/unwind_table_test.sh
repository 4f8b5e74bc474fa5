source "$CHECKOUT/tests/lib/test.sh"

copy_file() {
	cp "$1" "$OUT"
}

# libraries MACHINE LOADER COMPILER...
libraries() {
	fixture "unwind/libc-$1" copy_file "$("${@:3}" -print-file-name=libc.so.6)"
	fixture "unwind/ld-$1" copy_file "$("${@:3}" -print-file-name="$2")"
}

strip_copy() {
	strip -o "$OUT" "$1"
}

# What strip_copy takes away goes into a file beside the copy.
link_copy() {
	objcopy --only-keep-debug "$1" "$OUT.debug"
	objcopy --strip-all --add-gnu-debuglink="$OUT.debug" "$1" "$OUT"
}

# build_go MACHINE SOURCE
build_go() {
	GOARCH=$1 GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build -ldflags='-s -w' -o "$OUT" "$2"
}

fixtures() {
	local library=(-O2 -g -shared -fPIC unwind/inlined.c)
	fixture unwind/inlined-gcc gcc "${library[@]}"
	fixture unwind/inlined-clang clang "${library[@]}"
	fixture unwind/inlined-split gcc -gsplit-dwarf "${library[@]}"
	fixture unwind/inlined-stripped strip_copy "$FIXTURES/unwind/inlined-gcc"
	fixture unwind/inlined-linked link_copy "$FIXTURES/unwind/inlined-gcc"
	fixture unwind/go-amd64 build_go amd64 sites/inlined.go

	libraries x86-64 ld-linux-x86-64.so.2 gcc
	libraries i386 ld-linux.so.2 gcc -m32
	libraries arm64 ld-linux-aarch64.so.1 aarch64-linux-gnu-gcc
	libraries ppc64le ld64.so.2 powerpc64le-linux-gnu-gcc
	fixture unwind/libcrypto copy_file "$(gcc -print-file-name=libcrypto.so.3)"
}
