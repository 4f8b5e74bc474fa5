/* Real DWARF of other machines, unoptimised: the convention at the entry, and the frame at a line.
 */
#include "arch/machines.h"
#include "resolver/symbol/dwarf/die.h"
#include "tests/unit/bound.h"
#include "tests/unit/suite.h"

static const struct {
	const char *machine;
	const struct arch *arch;
	const char *function;
	enum pc_kind pc_kind;
	const char *args, *expected;
} cases[] = {
	{"aarch64", &arch_arm64, "in_floats", PC_ENTRY, "", "a=? b=%x0:s32 c=? d=? e=%x1:s32"},
	{"aarch64", &arch_arm64, "in_structs", PC_ENTRY, "m b.c last",
	 "m.weight=%x1:u64 m.count=%x2:s64 c=+16(%x3):s64 last=%x5:s32"},
	{"aarch64", &arch_arm64, "in_last_register", PC_ENTRY, "spills.count f",
	 "count=+8(%sp):s64 f=+16(%sp):s32"},
	{"aarch64", &arch_arm64, "in_result_in_memory", PC_ENTRY, "", "a=%x0:s32 b=%x1:s32"},
	{"aarch64", &arch_arm64, "out_mixed", PC_RETURNED, "",
	 "ret.weight=%x0:u64 ret.count=%x1:s64"},
	{"aarch64", &arch_arm64, "in_address_taken", PC_LINE, "", "n=-4(%x29):s32"},
	{"powerpc64le", &arch_ppc64le, "in_structs", PC_ENTRY, "m b.c last",
	 "m.weight=%gpr4:u64 m.count=%gpr5:s64 c=%gpr8:s64 last=%gpr10:s32"},
	{"powerpc64le", &arch_ppc64le, "in_last_register", PC_ENTRY, "spills.count f",
	 "count=+96(%gpr1):s64 f=+104(%gpr1):s32"},
	{"powerpc64le", &arch_ppc64le, "in_result_in_memory", PC_ENTRY, "",
	 "a=%gpr4:s32 b=%gpr5:s32"},
	{"powerpc64le", &arch_ppc64le, "out_big", PC_RETURNED, "ret.a", "a=?"},
	{"powerpc64le", &arch_ppc64le, "in_address_taken", PC_LINE, "", "n=+100(%gpr31):s32"},
};

static Dwarf_Addr end_of_prologue(Dwarf_Die *unit, Dwarf_Die *function)
{
	Dwarf_Lines *lines;
	size_t count;

	ck_assert_int_eq(dwarf_getsrclines(unit, &lines, &count), 0);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr address;
		bool is_end;

		dwarf_lineaddr(dwarf_onesrcline(lines, i), &address);
		dwarf_lineprologueend(dwarf_onesrcline(lines, i), &is_end);
		if (is_end && dwarf_haspc(function, address) == 1)
			return address;
	}
	return 0;
}

START_TEST(values_are_found)
{
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
	g_autofree char *path =
		g_strdup_printf("%s/values/%s.so", getenv("FIXTURES"), cases[_i].machine);
	Dwfl *session = dwfl_begin(&callbacks);
	Dwarf_Die function;
	Dwarf_Addr bias;
	struct pc_context context = {.arch = cases[_i].arch,
				     .pc_kind = cases[_i].pc_kind,
				     .module =
					     dwfl_report_elf(session, "values", path, -1, 0, true),
				     .function = &function};

	dwfl_report_end(session, NULL, NULL);

	Dwarf_Die *unit = dwfl_module_nextcu(context.module, NULL, &bias);
	for_each_child (&function, unit)
		if (g_strcmp0(dwarf_diename(&function), cases[_i].function) == 0)
			break;
	ck_assert(die_entry(&function, &context.pc));
	if (context.pc_kind == PC_LINE)
		context.pc = end_of_prologue(unit, &function);

	g_autofree char *text = bound_text(&context, NULL, cases[_i].args);
	ck_assert_str_eq(text, cases[_i].expected);
	dwfl_end(session);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("foreign values");
	TCase *tests = tcase_create("foreign");

	tcase_add_loop_test(tests, values_are_found, 0, G_N_ELEMENTS(cases));
	suite_add_tcase(suite, tests);
	return suite;
}
