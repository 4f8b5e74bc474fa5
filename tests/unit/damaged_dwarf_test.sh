source "$CHECKOUT/tests/lib/test.sh"

fixtures() {
	fixture values/damaged-0 gcc -O2 -g values/values.c values/main.c
	fixture values/damaged-1 clang -O2 -gdwarf-4 values/values.c values/main.c
	fixture values/damaged-2 g++ -O0 -g values/classes.cc
}
