source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	# The same bytes wherever the checkout is, so that a seed always does the same damage.
	local anywhere=-fdebug-prefix-map=$SOURCES=.
	fixture values/damaged-0 gcc -O2 -g "$anywhere" values/values.c values/main.c
	fixture values/damaged-1 clang -O2 -gdwarf-4 "$anywhere" values/values.c values/main.c
	fixture values/damaged-2 g++ -O0 -g "$anywhere" values/classes.cc
}
