source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	local foreign=(-O2 -g -fPIC -shared -nostdlib -fuse-ld=lld sites/foreign.c)
	fixture entries/0 g++ -O2 -g sites/names.cc
	fixture entries/1 g++ -O2 -gdwarf-2 -gz=zlib-gnu sites/names.cc
	fixture entries/2 g++ -O2 -g -gdwarf64 -flto sites/names.cc
	fixture entries/3 clang++ -O2 -gdwarf-5 -fuse-ld=lld sites/names.cc
	fixture entries/4 clang --target=powerpc64-linux-gnu "${foreign[@]}"
	fixture entries/5 clang --target=i386-linux-gnu "${foreign[@]}"
}
