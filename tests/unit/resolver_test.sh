source "$CHECKOUT/tests/lib/sites.sh"

separate() {
	mkdir -p "$OUT/elsewhere"
	objcopy --only-keep-debug "$1" "$OUT/elsewhere/stripped.debug"
	objcopy --strip-all --add-gnu-debuglink="$OUT/elsewhere/stripped.debug" "$1" "$OUT/stripped"
}

fixtures() {
	local machine
	build_copies gcc-O2 gcc -O2 -g
	build_copies clang-O2 clang -O2 -g -fuse-ld=lld
	# The same bytes wherever the checkout is, so that a seed always does the same damage.
	build_copies damage-gcc gcc -O2 -g "-fdebug-prefix-map=$SOURCES=."
	build_copies damage-clang clang -O2 -g -fuse-ld=lld "-fdebug-prefix-map=$SOURCES=."
	fixture sites/separate separate "$BUILT/gcc-O2"
	fixture sites/markers-gcc gcc -O2 sites/markers.c
	for machine in x86_64 aarch64 powerpc64le riscv32; do
		fixture "sites/foreign-$machine" clang "--target=$machine-linux-gnu" -O2 -g -fPIC -shared \
			-nostdlib -fuse-ld=lld -Wno-unused-command-line-argument -mno-relax sites/foreign.c
	done
}
