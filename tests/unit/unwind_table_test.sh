source "$CHECKOUT/tests/lib/test.sh"

copy_file() {
	cp "$1" "$OUT"
}

bare_copy() {
	llvm-objcopy --strip-all --remove-section=.eh_frame --remove-section=.eh_frame_hdr "$1" "$OUT"
}

sectionless_copy() {
	llvm-objcopy --strip-sections "$1" "$OUT"
}

# for_machine MACHINE LOADER COMPILER...
for_machine() {
	fixture "unwind/libc-$1" copy_file "$("${@:3}" -print-file-name=libc.so.6)"
	fixture "unwind/ld-$1" copy_file "$("${@:3}" -print-file-name="$2")"
	fixture "unwind/frames-$1" "${@:3}" -O2 -fno-omit-frame-pointer -fno-pie -no-pie -fno-partial-inlining \
		-fno-reorder-blocks-and-partition -fno-stack-protector unwind/frames.c
	fixture "unwind/bare-$1" bare_copy "$FIXTURES/unwind/frames-$1"
	fixture "unwind/trampoline-$1" "${@:3}" -shared -nostdlib unwind/trampoline.c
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
	GOARCH=$1 GOCACHE=$FIXTURES/go-cache GOFLAGS=-buildvcs=false go build -o "$OUT" "$2"
}

fixtures() {
	local library=(-O2 -g -shared -fPIC unwind/inlined.c)
	fixture unwind/inlined-gcc gcc "${library[@]}"
	fixture unwind/inlined-clang clang "${library[@]}"
	fixture unwind/inlined-split gcc -gsplit-dwarf "${library[@]}"
	fixture unwind/inlined-stripped strip_copy "$FIXTURES/unwind/inlined-gcc"
	fixture unwind/inlined-linked link_copy "$FIXTURES/unwind/inlined-gcc"
	fixture unwind/go-amd64 build_go amd64 sites/inlined.go
	fixture unwind/go-arm64 build_go arm64 sites/inlined.go
	fixture unwind/go-stripped strip_copy "$FIXTURES/unwind/go-amd64"
	fixture unwind/debug-frame gcc -O2 -g -fno-asynchronous-unwind-tables unwind/frames.c
	fixture unwind/debug-frame-linked link_copy "$FIXTURES/unwind/debug-frame"
	fixture unwind/musl copy_file /usr/lib/x86_64-linux-musl/libc.so

	for_machine x86-64 ld-linux-x86-64.so.2 gcc
	for_machine i386 ld-linux.so.2 gcc -m32
	for_machine arm64 ld-linux-aarch64.so.1 aarch64-linux-gnu-gcc
	for_machine ppc64le ld64.so.2 powerpc64le-linux-gnu-gcc
	fixture unwind/sectionless sectionless_copy "$FIXTURES/unwind/ld-x86-64"
	fixture unwind/libcrypto copy_file "$(gcc -print-file-name=libcrypto.so.3)"
}
