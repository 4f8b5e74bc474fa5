source "$CHECKOUT/tests/lib/enums.sh"
source "$CHECKOUT/tests/lib/standard.sh"

fixtures() {
	build_enums 0
	build_standard
	fixture names/gcc gcc -O2 -g values/values.c values/main.c
	fixture names/clang clang -O0 -g values/values.c values/main.c
	fixture names/classes g++ -O0 -g values/classes.cc
	fixture names/g++ g++ -std=c++17 -g values/odd_names.cc
	fixture names/clang++ clang++ -std=c++17 -g values/odd_names.cc
}
