source "$CHECKOUT/tests/lib/test.sh"

copy_file() {
	cp "$1" "$OUT"
}

# libraries MACHINE LOADER COMPILER...
libraries() {
	fixture "unwind/libc-$1" copy_file "$("${@:3}" -print-file-name=libc.so.6)"
	fixture "unwind/ld-$1" copy_file "$("${@:3}" -print-file-name="$2")"
}

fixtures() {
	libraries x86-64 ld-linux-x86-64.so.2 gcc
	libraries i386 ld-linux.so.2 gcc -m32
	libraries arm64 ld-linux-aarch64.so.1 aarch64-linux-gnu-gcc
	libraries ppc64le ld64.so.2 powerpc64le-linux-gnu-gcc
	fixture unwind/libcrypto copy_file "$(gcc -print-file-name=libcrypto.so.3)"
}
