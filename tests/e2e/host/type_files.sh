# A function's types/ in programs.
source "$CHECKOUT/tests/lib/browsing.sh"

fixtures() {
	fixture browse/calls "$CC" -O2 -g browse/calls.c
	fixture browse/plain "$CC" -O2 -fno-plt browse/calls.c
	fixture browse/units "$CC" -O2 -g browse/calls.c browse/other_unit.c
	fixture browse/rare "$CC" -O2 -g browse/rare_types.c
	fixture browse/go build_go browse/calls.go
	fixture browse/cxx g++ -O2 -g browse/calls.cc
	! has rust || fixture browse/rust rustc -g browse/calls.rs
}

setup() {
	mount_probefs
	cd "$MNT/bin$FIXTURES/browse" || exit
}

# defines FILE LINE...: but for the width of its white space.
defines() {
	assert_lines "$(sed -E 's/ +/ /g; s/^ //' "$1")" "${@:2}"
}

test_the_types_of_the_parameters() {
	holds calls/take/types colour number opaque order point_t
	holds calls/leaf/types
	cd calls/take/types || exit
	defines order 'struct order { /* offset size */' \
		'char tag; /* 0 1 */' \
		'int count; /* 4 4 */' \
		'unsigned int urgent:1; /* 8:0 1 bit */' \
		'unsigned int weight:4; /* 8:1 4 bits */' \
		'union {' 'long long int id; /* 16 8 */' 'char code[12]; /* 16 12 */' '}; /* 16 16 */' \
		'struct {' 'int low; /* 32 4 */' 'int high; /* 36 4 */' '} range[2]; /* 32 16 */' \
		'point_t where; /* 48 4 */' \
		'enum colour colour; /* 52 4 */' \
		'int (*done)(struct order *); /* 56 8 */' \
		'const char *name; /* 64 8 */' \
		'}; /* size 72 */'
	defines colour 'enum colour {' 'RED = 0,' 'GREEN = 5,' 'UNSET = -1,' '}; /* size 4 */'
	defines number 'union number { /* offset size */' 'int whole; /* 0 4 */' \
		'float real; /* 0 4 */' '}; /* size 4 */'
	defines point_t 'typedef struct { /* offset size */' 'short int x; /* 0 2 */' \
		'short int y; /* 2 2 */' '} point_t; /* size 4 */'
	defines opaque 'struct opaque; /* not defined here */'
	assert_silent sed -n '/.\{81\}/p' ./*
}

test_a_compiler_takes_them() { # needs: tools
	{
		cat calls/take/types/{colour,number,opaque,point_t,order}
		echo '_Static_assert(sizeof(struct order) == 72, "");'
	} >"$TMP/types.c"
	assert_silent "$CC" -fsyntax-only "$TMP/types.c"
}

test_vectors_qualifiers_and_pointers_to_members() {
	defines rare/main/types/rare 'struct rare { /* offset size */' \
		'const int fixed[2]; /* 0 8 */' '_Atomic int shared; /* 8 4 */' \
		'__attribute__((vector_size(16))) float one; /* 16 16 */' 'lanes many[2]; /* 32 32 */' \
		'}; /* size 64 */'
	defines rare/main/types/lanes 'typedef __attribute__((vector_size(16))) int lanes; /* size 16 */'
	defines rare/main/types/empty 'struct empty { /* offset size */' '}; /* size 0 */'
	defines cxx/main/types/shop::Choice 'struct Choice { /* offset size */' \
		'int Cart::*number; /* 0 8 */' 'int (Cart::*action)(int); /* 8 16 */' '}; /* size 24 */'
}

test_any_other_type_by_its_name() {
	local name
	for name in unrelated 'struct unrelated' struct%20unrelated 'struct  unrelated'; do
		defines "calls/leaf/types/$name" 'struct unrelated { /* offset size */' \
			'long long int total; /* 0 8 */' '}; /* size 8 */'
	done
	assert_refused ENOENT cat 'calls/leaf/types/union unrelated'
	assert_contains "$REFUSAL" 'no union unrelated in'
	defines 'calls/leaf/types/unsigned  long' 'unsigned long /* size 8 */'
	defines calls/leaf/types/short 'short /* size 2 */'
	assert_refused ENOENT cat calls/leaf/types/unrelate
	assert_contains "$REFUSAL" 'no type unrelate in'
	assert_refused ENOENT cat plain/take/types/order
	assert_contains "$REFUSAL" 'build it with -g'
	holds plain/take/types
}

test_each_source_file_has_its_own_types() {
	assert_contains "$(<units/take/types/opaque)" 'int secret;'
	assert_contains "$(<units/leaf/types/order)" urgent
	defines units/elsewhere/types/order 'struct order { /* offset size */' 'char other; /* 0 1 */' \
		'}; /* size 1 */'
	defines units/leaf/types/handle_t 'typedef struct opaque *handle_t; /* size 8 */' \
		'struct opaque { /* offset size */' 'int secret; /* 0 4 */' '}; /* size 4 */'
	assert_eq "$(grep -c '^struct order {' units/_start/types/order)" 2
}

test_cxx_and_go() {
	holds cxx/shop::Cart::add/types Cart
	defines cxx/shop::Cart::add/types/Cart 'struct Cart { /* offset size */' 'struct Base; /* 0 8 */' \
		'int items; /* 8 4 */' '}; /* size 16 */'
	assert_contains "$(<cxx/main/types/shop::Shelf)" 'int rows;'
	holds go/main.leaf/types main.Order
	defines go/main.leaf/types/main.Order 'struct main.Order { /* offset size */' \
		'int32 Count; /* 0 4 */' 'string Name; /* 8 16 */' '}; /* size 24 */'
}

test_a_rust_enum() { # needs: rust
	defines rust/side/types/Shape 'struct Shape { /* offset size */' 'u32 tag; /* 0 4 */' \
		'struct { /* if tag is 0 */' '} Dot;' \
		'struct { /* if tag is 1 */' 'u32 __0; /* 4 4 */' '} Square;' '}; /* size 8 */'
}
