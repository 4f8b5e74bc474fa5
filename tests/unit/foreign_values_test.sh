source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	local machine
	for machine in aarch64 powerpc64le; do
		fixture "values/$machine.so" clang --target=$machine-linux-gnu -O0 -g -ffreestanding \
			-fPIC -shared -nostdlib -fuse-ld=lld values/values.c
	done
}
