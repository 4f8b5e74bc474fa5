#include "resolver/common/name.h"
#include "resolver/common/name_list.h"
#include "resolver/common/nearest.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/source_name.h"
#include "resolver/symbol/elf/symbols.h"
#include "tests/unit/suite.h"

#include <libiberty/demangle.h>
#include <string.h>

static const struct {
	const char *raw, *listed;
	enum symbol_kind kind;
} spellings[] = {
	{"vfs_write", "vfs_write", SYMBOL_WHOLE},
	{"f.isra.0", "f", SYMBOL_CLONE},
	{"f.part.0.constprop.1", "f", SYMBOL_PART},
	{"f.isra.0.cold", "f", SYMBOL_FRAGMENT},
	{"f.llvm.1234567890", "f", SYMBOL_WHOLE},
	{"f.lto_priv.0", "f", SYMBOL_WHOLE},
	{"f.avx2", "f.avx2", SYMBOL_WHOLE},
	{"f.partial", "f.partial", SYMBOL_WHOLE},
	{"_ZN2ns4Type6methodEi.cold", "ns::Type::method", SYMBOL_FRAGMENT},
	{"_ZN1AdvEi", "A::operator%2F", SYMBOL_WHOLE},
	{"_Z4nameB5cxx11v", "name", SYMBOL_WHOLE},
	{"_ZN12_GLOBAL__N_11fEv", "(anonymous%20namespace)::f", SYMBOL_WHOLE},
	{"_ZN3app7a..part3run17h0123456789abcdefE.llvm.42", "app::a::part::run", SYMBOL_WHOLE},
	{"_RNvNtCs1234_3app4shop3run", "app::shop::run", SYMBOL_WHOLE},
	{"_Zbroken", "_Zbroken", SYMBOL_WHOLE},
	{"a\033b\n", "a%1Bb%0A", SYMBOL_WHOLE},
};

START_TEST(symbols_are_listed_by_their_source_names)
{
	g_autofree char *listed = symbols_listed_name(spellings[_i].raw);
	size_t length;

	ck_assert_str_eq(listed, spellings[_i].listed);
	ck_assert_int_eq(symbol_kind_of(spellings[_i].raw, &length), spellings[_i].kind);
}
END_TEST

START_TEST(a_name_that_doubles_at_each_step_is_left_mangled)
{
	g_autoptr(GString) raw = g_string_new("_Z1fI1AIiiE");

	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		g_string_append_printf(raw, "S0_IS%c_S%c_E", *last, *last);
	g_string_append(raw, "Evv");

	g_autofree char *listed = symbols_listed_name(raw->str);
	ck_assert(g_str_has_prefix(listed, "_Z1f"));
	ck_assert_uint_le(strlen(listed), 255);
}
END_TEST

static char *random_text(GRand *random, const char *const *pieces, int kinds, int most)
{
	GString *text = g_string_new(NULL);

	for (int left = g_rand_int_range(random, 0, most); left; left--)
		g_string_append(text, pieces[g_rand_int_range(random, 0, kinds)]);
	return g_string_free(text, FALSE);
}

START_TEST(nested_names_are_spelt_as_libiberty_spells_them)
{
	static const char *const pieces[] = {
		"1a", "2ns", "4Type", "E",  "Ev", "C1", "C2", "D0",
		"D2", "K",   "IiE",   "pl", "9",  "0",	"St", "12_GLOBAL__N_1"};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned valid = 0;

	for (int i = 0; i < 20000; i++) {
		g_autofree char *rest = random_text(random, pieces, G_N_ELEMENTS(pieces), 7);
		g_autofree char *raw = g_strconcat("_ZN", rest, NULL);
		g_autofree char *demangled = cplus_demangle_v3(raw, DMGL_NO_OPTS);
		g_autofree char *expected = name_escape(demangled ?: raw);
		g_autofree char *listed = symbols_listed_name(raw);

		valid += demangled != NULL;
		if (strcmp(listed, expected) != 0)
			ck_abort_msg("%s is listed as %s, not %s", raw, listed, expected);
	}
	ck_assert_uint_gt(valid, 500);
}
END_TEST

START_TEST(a_listing_is_sorted_and_has_each_name_once)
{
	static const char *const pieces[] = {"a", "b", "\xc3\xa9", "1234567", "llvm::cl::"};
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) distinct = g_hash_table_new(g_str_hash, g_str_equal);

	for (int i = 0; i < _i * _i * _i * 40; i++) {
		g_ptr_array_add(names, random_text(random, pieces, G_N_ELEMENTS(pieces), 8));
		g_hash_table_add(distinct, names->pdata[i]);
	}

	g_autoptr(GPtrArray) sorted = names_sorted(names);
	g_autoptr(GBytes) block = names_block(sorted);
	g_autoptr(GPtrArray) listing = names_from_block(block);

	ck_assert_uint_eq(listing->len, g_hash_table_size(distinct));
	for (unsigned i = 0; i < listing->len; i++) {
		ck_assert(g_hash_table_contains(distinct, listing->pdata[i]));
		ck_assert(!i || strcmp(listing->pdata[i - 1], listing->pdata[i]) < 0);
	}
}
END_TEST

START_TEST(go_names_keep_their_dots)
{
	owned(symbols) symbols = symbols_new();

	symbols->go_start = 0x1000;
	symbols->go_end = 0x2000;
	symbols_add(symbols, "net/http.part.1", 0x1000);
	symbols_add(symbols, "c.part.1", 0x2000)->size = 8;
	symbols_finish(symbols);
	ck_assert_str_eq(symbols_at(symbols, 0x1fff)->name, "net%2Fhttp.part.1");
	ck_assert_str_eq(symbols_at(symbols, 0x2007)->name, "c");
	ck_assert_ptr_null(symbols_at(symbols, 0x2008));
}
END_TEST

START_TEST(files_match_by_whole_components)
{
	ck_assert(same_source_file("/src/kernel/trace/ftrace.c", "ftrace.c"));
	ck_assert(same_source_file("../lib/x.h", "/src/lib/x.h"));
	ck_assert(!same_source_file("/src/kernel/trace/ftrace.c", "trace.c"));
	ck_assert(!same_source_file("asm/atomic.h", "linux/atomic.h"));
}
END_TEST

START_TEST(slips_come_before_longer_names)
{
	static const char *const names[] = {"do_vfs_wirte_all", "kernel_write", "vfs_writev",
					    "vfs_write", "vfs_write"};
	struct nearest nearest;

	nearest_begin(&nearest, "vfs_wirte");
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		nearest_offer(&nearest, names[i]);

	g_autofree char *found = nearest_end(&nearest);
	ck_assert_str_eq(found, "vfs_write, vfs_writev, do_vfs_wirte_all");
}
END_TEST

static const struct {
	const char *listed, *source;
	bool is_of_trait;
} instances[] = {
	{"twice<int>", "twice", false},
	{"a::B<c::D<int,%203>%20>::f<char>", "a::B::f", false},
	{"B<((1)>(2))>::~B", "B::~B", false},
	{"B<&A::operator<>::f", "B::f", false},
	{"B<int%20[3]>::operator[]", "B::operator[]", false},
	{"B<int>::operator%20new[]", "B::operator%20new[]", false},
	{"B<int>::operator->", "B::operator->", false},
	{"B<int>::operator<", "B::operator<", false},
	{"B<int>::operator<=>", "B::operator<=>", false},
	{"operator<<%20<int>", "operator<<", false},
	{"operator><int>", "operator>", false},
	{"cooperator<int>", "cooperator", false},
	{"shop::widen::<fn(u8)%20->%20u8>", "shop::widen", false},
	{"<shop::Jar<u8>>::fill::<u32>::{closure#0}", "shop::Jar::fill::{closure#0}", false},
	{"<shop::Jar<T>%20as%20core::convert::From<u8>>::from", "shop::Jar::from", true},
	{"<a::B<<a::C%20as%20a::D>::E>>::f", "a::B::f", false},
	{"shop::more::<impl%20shop::Sq>::grow", "shop::Sq::grow", false},
	{"shop::<impl%20core::fmt::Debug%20for%20shop::Sq>::fmt", "shop::Sq::fmt", true},
	{"main.(*Jar[go.shape.[]int]).Fill", "main.(*Jar).Fill", false},
	{"main.Pick[go.shape.chan<-%20int].func1", "main.Pick.func1", false},
	{"main.Pick[...]", "main.Pick", false},
	{"a::b", NULL, false},
	{"A::operator<<", NULL, false},
	{"<&T%20as%20core::fmt::Debug>::fmt", NULL, false},
	{"type:.eq.[2]string", NULL, false},
	{"unclosed<int", NULL, false},
};

START_TEST(an_instance_has_the_name_of_its_source)
{
	bool is_of_trait = false;
	g_autofree char *source = source_name(instances[_i].listed, &is_of_trait);

	ck_assert_pstr_eq(source, instances[_i].source);
	ck_assert_int_eq(is_of_trait, instances[_i].is_of_trait);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("spelling");
	TCase *tests = tcase_create("spelling");

	tcase_add_loop_test(tests, symbols_are_listed_by_their_source_names, 0,
			    G_N_ELEMENTS(spellings));
	tcase_add_test(tests, a_name_that_doubles_at_each_step_is_left_mangled);
	tcase_add_test(tests, nested_names_are_spelt_as_libiberty_spells_them);
	tcase_add_loop_test(tests, a_listing_is_sorted_and_has_each_name_once, 0, 6);
	tcase_add_loop_test(tests, an_instance_has_the_name_of_its_source, 0,
			    G_N_ELEMENTS(instances));
	tcase_add_test(tests, go_names_keep_their_dots);
	tcase_add_test(tests, files_match_by_whole_components);
	tcase_add_test(tests, slips_come_before_longer_names);
	suite_add_tcase(suite, tests);
	return suite;
}
