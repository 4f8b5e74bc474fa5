#include "arch/common/call.h"
#include "arch/common/operand.h"
#include "arch/machines.h"
#include "tests/unit/suite.h"

#include <elf.h>
#include <glib.h>

static const struct arch *const all[] = {&arch_x86_64, &arch_i386, &arch_arm64, &arch_ppc64le};

START_TEST(tables_are_found_by_machine_and_class)
{
	ck_assert_ptr_eq(arch_for_elf(EM_X86_64, ELFCLASS64), &arch_x86_64);
	ck_assert_ptr_eq(arch_for_elf(EM_386, ELFCLASS32), &arch_i386);
	ck_assert_ptr_eq(arch_for_elf(EM_AARCH64, ELFCLASS64), &arch_arm64);
	ck_assert_ptr_eq(arch_for_elf(EM_PPC64, ELFCLASS64), &arch_ppc64le);
	ck_assert_ptr_null(arch_for_elf(EM_X86_64, ELFCLASS32));
	ck_assert_ptr_null(arch_for_elf(EM_RISCV, ELFCLASS64));
	ck_assert_ptr_eq(arch_running()->kernel, arch_running());
	ck_assert_ptr_eq(arch_i386.kernel, &arch_x86_64);
}
END_TEST

static const struct {
	const struct arch *arch;
	const char *alias;
	int number;
	const char *kernel;
} registers[] = {
	{&arch_x86_64, "edi", 5, "di"},	    {&arch_x86_64, "rdx", 1, "dx"},
	{&arch_x86_64, "r10d", 10, "r10"},  {&arch_x86_64, "rsp", 7, "sp"},
	{&arch_i386, "ecx", 1, "cx"},	    {&arch_i386, "esp", 4, "sp"},
	{&arch_arm64, "w7", 7, "x7"},	    {&arch_arm64, "lr", 30, "x30"},
	{&arch_arm64, "sp", 31, "sp"},	    {&arch_ppc64le, "r3", 3, "gpr3"},
	{&arch_ppc64le, "31", 31, "gpr31"}, {&arch_ppc64le, "link", 65, "link"},
	{&arch_x86_64, "xmm0", -1, NULL},   {&arch_i386, "r8", -1, NULL},
	{&arch_arm64, "w31", -1, NULL},	    {&arch_ppc64le, "r32", -1, NULL},
};

START_TEST(registers_have_dwarf_numbers_and_kernel_names)
{
	int number = arch_register_number(registers[_i].arch, registers[_i].alias);

	ck_assert_int_eq(number, registers[_i].number);
	ck_assert_pstr_eq(arch_register_name(registers[_i].arch, number), registers[_i].kernel);
}
END_TEST

/* i, l, f and d are int, long long, float and double; braces make a struct; & a C++ class. */
static void read_shape(struct shape *shape, const char *text)
{
	*shape = (struct shape){.alignment = 1,
				.is_aggregate = strchr(text, '{'),
				.by_reference = *text == '&',
				.has_array = *text == '[',
				.is_unknown = *text == '?'};
	for (; *text; text++) {
		unsigned size = strchr("if", *text) ? 4 : strchr("ld", *text) ? 8 : 0;

		if (!size)
			continue;
		shape->size = (shape->size + size - 1) / size * size;
		shape->scalars[shape->scalar_count++] = (struct scalar){
			shape->size, size, .is_float = *text == 'f' || *text == 'd'};
		shape->size += size;
		shape->alignment = MAX(shape->alignment, size);
	}
}

/* "di+si" is two registers, "@8" the stack, "F" floating-point registers and "*" a pointer. */
static void write_argument(GString *text, const struct arch *arch, const struct argument *argument)
{
	g_string_append(text, text->len ? " " : "");
	g_string_append(text, !argument->part_count ? "?" : argument->is_indirect ? "*" : "");
	for (unsigned i = 0; i < argument->part_count; i++) {
		const struct part *part = &argument->parts[i];

		g_string_append(text, i ? "+" : "");
		if (part->kind == PART_STACK)
			g_string_append_printf(text, "@%d", (int)part->at);
		else
			g_string_append(text, part->kind == PART_REGISTER
						      ? arch->registers[part->at]
						      : "F");
	}
}

enum language {
	C,
	GO,
	RUST
};

/* The first word of each is the result. */
static const struct {
	const struct arch *arch;
	enum language language;
	const char *types, *places;
} calls[] = {
	{&arch_x86_64, C, "i i d l f i i i i i", "ax di F si F dx cx r8 r9 @0"},
	{&arch_x86_64, C, "{ll} {ii} {dl} {ff} {if} {lll} i", "ax+dx di F+si F dx @0 cx"},
	{&arch_x86_64, C, "{lll} i &{i}", "*ax si *dx"},
	{&arch_x86_64, C, "d l l l l l {ll} l l", "F di si dx cx r8 @0 r9 @16"},
	{&arch_x86_64, C, "i d d d d d d d d d i", "ax F F F F F F F F @0 di"},
	{&arch_x86_64, C, "i i ? i", "ax di ? ?"},
	{&arch_x86_64, GO, "{ll} {ll} d {ii} [{ll} l", "ax+bx ax+bx F cx+di @0 si"},
	{&arch_x86_64, GO, "[{ll} {llllllll} {ll} l", "@16 ax+bx+cx+di+si+r8+r9+r10 @0 r11"},
	{&arch_x86_64, RUST, "l {ll} d i {ii} i", "ax di+si F dx ? ?"},
	{&arch_x86_64, RUST, "{lll} l l l l {ll} l", "*ax si dx cx r8 r9+@0 @8"},
	{&arch_x86_64, RUST, "{iii} l", "? ?"},
	{&arch_i386, C, "l i l d {iii} i", "ax+dx @0 @4 @12 @20 @32"},
	{&arch_i386, C, "{i} i", "*ax @4"},
	{&arch_i386, GO, "i i {ii}", "@12 @0 @4"},
	{&arch_arm64, C, "{ll} i d {ll} {fff} {lll} {dl}", "x0+x1 x0 F x1+x2 F *x3 x4+x5"},
	{&arch_arm64, C, "{lll} l l l l l l l {ll} i", "? x0 x1 x2 x3 x4 x5 x6 @0 @16"},
	{&arch_arm64, C, "d {dddd} {ddd} {dd} d i", "F F F @0 @16 x0"},
	{&arch_arm64, GO, "l {ll} [{ll}", "x0 x0+x1 @8"},
	{&arch_ppc64le, C, "i i d i {ff} i", "gpr3 gpr3 F gpr5 F gpr7"},
	{&arch_ppc64le, C, "{lll} {lll} l l {lll} i",
	 "? gpr4+gpr5+gpr6 gpr7 gpr8 gpr9+gpr10+@96 @104"},
	{&arch_ppc64le, GO, "l {llllllll} l [{ll}",
	 "gpr3 gpr3+gpr4+gpr5+gpr6+gpr7+gpr8+gpr9+gpr10 gpr14 @32"},
};

START_TEST(conventions_place_arguments)
{
	const struct arch *arch = calls[_i].arch;
	g_auto(GStrv) types = g_strsplit(calls[_i].types, " ", -1);
	unsigned count = g_strv_length(types);
	g_autofree struct argument *arguments = g_new0(struct argument, count);
	struct call call = {arch, arguments + 1, count - 1, arguments, 1};
	void (*const place[])(struct call *) = {arch->c.place, arch->go.place, call_place_rust};
	g_autoptr(GString) places = g_string_new(NULL);

	for (unsigned i = 0; i < count; i++)
		read_shape(&arguments[i].shape, types[i]);
	place[calls[_i].language](&call);
	for (unsigned i = 0; i < count; i++)
		write_argument(places, arch, &arguments[i]);
	ck_assert_str_eq(places->str, calls[_i].places);
}
END_TEST

/* arch_register_offset asserts that it finds the name. */
START_TEST(each_register_has_its_own_word_of_pt_regs)
{
	const struct arch *arch = all[_i];
	uint64_t taken = 0;

	for (unsigned number = 0; number < 128; number++) {
		if (!arch_register_name(arch, number))
			continue;

		uint64_t word = UINT64_C(1) << arch_register_offset(arch, number) / 8;
		ck_assert(!(taken & word));
		taken |= word;
	}
	ck_assert_uint_eq(arch_register_offset(arch, arch->stack_pointer), arch == &arch_arm64 ? 248
									   : arch == &arch_ppc64le
										   ? 8
										   : 152);
}
END_TEST

static char *describe_operand(const struct arch *arch, const char *text)
{
	struct operand operand;

	if (!operand_parse(arch, text, &operand))
		return g_strdup("?");

	const struct operand_index *index = &operand.index;
	g_autofree char *scaled =
		index->number == NO_REGISTER
			? g_strdup("")
			: g_strdup_printf("+(%c%u)%s<<%u", index->is_signed ? 's' : 'u',
					  index->bits, arch_register_name(arch, index->number),
					  index->shift);
	return g_strdup_printf("%s%s%s%s%s%s%s%+" G_GINT64_FORMAT, operand.in_memory ? "*" : "",
			       operand.symbol, operand.is_from_got ? "-GOT" : "",
			       operand.symbol[0] && operand.base != NO_REGISTER ? "+" : "",
			       arch_register_name(arch, operand.base) ?: "",
			       operand.shift ? ">>8" : "", scaled, operand.number);
}

static const struct {
	const struct arch *arch;
	const char *text, *meaning;
} operands[] = {
	{&arch_x86_64, "%edi", "di+0"},
	{&arch_x86_64, "%ah", "ax>>8+0"},
	{&arch_x86_64, "$-42", "-42"},
	{&arch_x86_64, "$table", "table+0"},
	{&arch_x86_64, "(%rax)", "*ax+0"},
	{&arch_x86_64, "-0x10(%rbp)", "*bp-16"},
	{&arch_x86_64, "4+origin(%rip)", "*origin+4"},
	{&arch_x86_64, "count.0-8(%rip)", "*count.0-8"},
	{&arch_x86_64, "16(%rip)", "?"},
	{&arch_x86_64, "(%rax,%rdx,4)", "*ax+(u64)dx<<2+0"},
	{&arch_x86_64, "-8(%rsp,%r9)", "*sp+(u64)r9<<0-8"},
	{&arch_x86_64, "table(,%rdi,8)", "*table+(u64)di<<3+0"},
	{&arch_x86_64, "table+2(%rdi)", "*table+di+2"},
	{&arch_x86_64, "(%rax,%rdx,3)", "?"},
	{&arch_x86_64, "(,)", "?"},
	{&arch_x86_64, "count@tpoff(%rax)", "?"},
	{&arch_x86_64, "%fs:16", "?"},
	{&arch_x86_64, "%xmm0", "?"},
	{&arch_x86_64, "", "?"},
	{&arch_i386, "8(%esp)", "*sp+8"},
	{&arch_i386, "table@GOTOFF+4(%ebx,%eax,2)", "*table-GOT+bx+(u64)ax<<1+4"},
	{&arch_i386, "counter", "*counter+0"},
	{&arch_arm64, "x19", "x19+0"},
	{&arch_arm64, "xzr", "+0"},
	{&arch_arm64, "-5", "-5"},
	{&arch_arm64, "[sp]", "*sp+0"},
	{&arch_arm64, "[x29, -16]", "*x29-16"},
	{&arch_arm64, "[sp, #8]", "*sp+8"},
	{&arch_arm64, "[x0, x1]", "*x0+(u64)x1<<0+0"},
	{&arch_arm64, "[x0, x1, lsl 3]", "*x0+(u64)x1<<3+0"},
	{&arch_arm64, "[x0, w1, sxtw #2]", "*x0+(s32)x1<<2+0"},
	{&arch_arm64, "[x0, w1, uxtw]", "*x0+(u32)x1<<0+0"},
	{&arch_arm64, "[x0, x1, ror 1]", "?"},
	{&arch_ppc64le, "9", "gpr9+0"},
	{&arch_ppc64le, "%r9", "gpr9+0"},
	{&arch_ppc64le, "i-9", "-9"},
	{&arch_ppc64le, "-16(31)", "*gpr31-16"},
	{&arch_ppc64le, "9,10", "*gpr9+(u64)gpr10<<0+0"},
	{&arch_ppc64le, "0,10", "*+(u64)gpr10<<0+0"},
	{&arch_ppc64le, "9,", "?"},
};

START_TEST(operands_are_read)
{
	g_autofree char *meaning = describe_operand(operands[_i].arch, operands[_i].text);

	ck_assert_str_eq(meaning, operands[_i].meaning);
}
END_TEST

START_TEST(any_memory_operand_reads_back)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	const struct arch *arch = all[_i];

	for (unsigned round = 0; round < 500; round++) {
		const char *name = arch->registers[g_rand_int_range(random, 0, 8)];
		int offset = (int)g_rand_int(random) >> g_rand_int_range(random, 0, 32);
		g_autofree char *text = arch == &arch_arm64
						? g_strdup_printf("[%s, %d]", name, offset)
						: g_strdup_printf("%d(%%%s)", offset, name);
		g_autofree char *expected = g_strdup_printf("*%s%+d", name, offset);
		g_autofree char *meaning = describe_operand(arch, text);

		ck_assert_str_eq(meaning, expected);
	}
}
END_TEST

START_TEST(a_damaged_operand_is_refused_or_names_a_real_register)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);

	for (unsigned round = 0; round < 20000; round++) {
		GString *text = g_string_new(
			operands[g_rand_int_range(random, 0, G_N_ELEMENTS(operands))].text);
		struct operand operand;

		for (int edits = g_rand_int_range(random, 1, 5); edits; edits--)
			g_string_insert_c(text, g_rand_int_range(random, 0, (int)text->len + 1),
					  "%$()[]#,+-09xi \n"[g_rand_int_range(random, 0, 16)]);

		g_autofree char *exact = g_strdup(text->str);
		g_string_free(text, TRUE);
		if (operand_parse(all[_i], exact, &operand) &&
		    ((operand.base != NO_REGISTER && !arch_register_name(all[_i], operand.base)) ||
		     (operand.index.number != NO_REGISTER &&
		      !arch_register_name(all[_i], operand.index.number)) ||
		     strpbrk(operand.symbol, "%$()[]#,+- \n")))
			ck_abort_msg("accepted %s", exact);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("arch");
	TCase *tests = tcase_create("tables");

	tcase_add_test(tests, tables_are_found_by_machine_and_class);
	tcase_add_loop_test(tests, registers_have_dwarf_numbers_and_kernel_names, 0,
			    G_N_ELEMENTS(registers));
	tcase_add_loop_test(tests, each_register_has_its_own_word_of_pt_regs, 0, G_N_ELEMENTS(all));
	tcase_add_loop_test(tests, conventions_place_arguments, 0, G_N_ELEMENTS(calls));
	tcase_add_loop_test(tests, operands_are_read, 0, G_N_ELEMENTS(operands));
	tcase_add_loop_test(tests, any_memory_operand_reads_back, 0, G_N_ELEMENTS(all));
	tcase_add_loop_test(tests, a_damaged_operand_is_refused_or_names_a_real_register, 0,
			    G_N_ELEMENTS(all));
	suite_add_tcase(suite, tests);
	return suite;
}
