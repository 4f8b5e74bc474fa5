/* Whatever is done to a program's DWARF, binding ends, and with fields that fit a program. */
#include "arch/machines.h"
#include "resolver/value/bind/prototype.h"
#include "tests/unit/bound.h"
#include "tests/unit/suite.h"

#include <gelf.h>
#include <string.h>

#define ROUNDS 40

static void damage(Elf *elf, char *image, GRand *random)
{
	size_t names;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = elf_strptr(elf, names, gelf_getshdr(section, &header)->sh_name);

		if (strcmp(name, ".debug_info") != 0 && !g_str_has_prefix(name, ".debug_loc"))
			continue;
		for (unsigned i = 0; i < 12; i++)
			image[header.sh_offset + g_rand_int_range(random, 0, (int)header.sh_size)] =
				(char)g_rand_int(random);
	}
}

static unsigned bind_at(struct pc_context *context, enum pc_kind pc_kind, Dwarf_Addr pc,
			const char *args)
{
	context->pc_kind = pc_kind;
	context->address = context->file_offset = context->pc = pc;

	owned(plan) plan = bound_plan(context, SITE_HIT, NULL, args, NULL);
	if (!plan)
		return 0;
	assert_within_limits(plan);

	const struct site *site = plan->sites->pdata[0];
	unsigned known = 0;
	for (unsigned i = 0; i < site->fields->len; i++)
		known += ((const struct field *)site->fields->pdata[i])->kind != FIELD_UNKNOWN;
	return known;
}

static int bind_function(Dwarf_Die *function, void *data)
{
	struct pc_context context = {.arch = arch_running(), .function = function, .symbol = "f"};
	unsigned *known = data;
	Dwarf_Addr entry;

	if (dwarf_entrypc(function, &entry) != 0)
		return DWARF_CB_OK;
	*known += bind_at(&context, PC_ENTRY, entry, "");
	*known += bind_at(&context, PC_ENTRY, entry, "node[0] node->high origin table");
	*known += bind_at(&context, PC_RETURNED, entry, "");
	*known += bind_at(&context, PC_LINE, entry + 8, "");
	*known += bind_at(&context, PC_LINE, entry + 70, "");
	g_free(prototype_at(&context, "f"));
	return DWARF_CB_OK;
}

START_TEST(binding_survives)
{
	g_autofree char *path = g_strdup_printf("%s/values/damaged-%d", getenv("FIXTURES"), _i);
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	unsigned known = 0;

	elf_version(EV_CURRENT);
	for (unsigned round = 0; round < ROUNDS; round++) {
		g_autofree char *image = NULL;
		size_t size;
		Dwarf_Die unit;

		ck_assert(g_file_get_contents(path, &image, &size, NULL));

		Elf *elf = elf_memory(image, size);
		damage(elf, image, random);

		Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
		for (Dwarf_CU *cu = NULL;
		     dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
			dwarf_getfuncs(&unit, bind_function, &known, 0);
		dwarf_end(dwarf);
		elf_end(elf);
	}
	ck_assert_uint_gt(known, ROUNDS);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("damaged DWARF");
	TCase *tests = tcase_create("damaged");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, binding_survives, 0, 3);
	suite_add_tcase(suite, tests);
	return suite;
}
