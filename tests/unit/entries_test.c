/* The index's own pass over DWARF, beside libdw's. */
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/entries.h"
#include "resolver/symbol/elf/sections.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <stdlib.h>

#define FIXTURE_COUNT 6

static const unsigned attributes[NOTED_NOTHING] = {
	[NOTED_SIBLING] = DW_AT_sibling,
	[NOTED_LANGUAGE] = DW_AT_language,
	[NOTED_ENTRY_PC] = DW_AT_entry_pc,
	[NOTED_LOW_PC] = DW_AT_low_pc,
	[NOTED_HIGH_PC] = DW_AT_high_pc,
	[NOTED_RANGES] = DW_AT_ranges,
	[NOTED_TRAMPOLINE] = DW_AT_trampoline,
	[NOTED_DECLARATION] = DW_AT_declaration,
	[NOTED_INLINE] = DW_AT_inline,
	[NOTED_ORIGIN] = DW_AT_abstract_origin,
	[NOTED_SPECIFICATION] = DW_AT_specification,
	[NOTED_NAME] = DW_AT_name,
	[NOTED_LINKAGE_NAME] = DW_AT_linkage_name,
	[NOTED_MIPS_LINKAGE_NAME] = DW_AT_MIPS_linkage_name,
};

static bool is_function(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

static bool is_wanted(int tag, enum content wanted)
{
	return is_function(tag) || tag == DW_TAG_lexical_block ||
	       (wanted == CONTENT_SCOPE &&
		(tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
		 tag == DW_TAG_structure_type || tag == DW_TAG_union_type));
}

static void compare_attributes(const struct raw_entry *entry, Dwarf_Die *die)
{
	for (enum noted noted = 0; noted < NOTED_NOTHING; noted++) {
		Dwarf_Attribute ours;
		Dwarf_Attribute theirs;

		ck_assert_int_eq(entry_has(entry, noted), dwarf_hasattr(die, attributes[noted]));
		if (entry_attribute(entry, noted, &ours))
			ck_assert(dwarf_attr(die, attributes[noted], &theirs) &&
				  ours.valp == theirs.valp && ours.form == theirs.form);
	}
}

/* Returns how many functions it met. */
static unsigned compare_children(struct entries *entries, Dwarf_Die *parent, enum content wanted)
{
	unsigned functions = 0;
	struct raw_entry entry;
	Dwarf_Die die;

	for_each_child (&die, parent) {
		if (!is_wanted(dwarf_tag(&die), wanted))
			continue;
		ck_assert(entries_next(entries, wanted, &entry) && entry.die.addr == die.addr);
		functions += is_function(dwarf_tag(&die));
		if (is_function(dwarf_tag(&die)))
			compare_attributes(&entry, &die);
		if (entry.kind->has_children)
			functions += compare_children(entries, &die, wanted);
	}
	ck_assert(!entries_next(entries, wanted, &entry));
	return functions;
}

static int open_fixture(int number)
{
	g_autofree char *path = g_strdup_printf("%s/entries/%d", getenv("FIXTURES"), number);

	return open(path, O_RDONLY);
}

START_TEST(the_same_entries_and_attributes_are_found)
{
	enum content wanted = _i < FIXTURE_COUNT ? CONTENT_SCOPE : CONTENT_CODE;
	owned_fd file = open_fixture(_i % FIXTURE_COUNT);
	Dwarf *dwarf = dwarf_begin(file, DWARF_C_READ);
	unsigned functions = 0;
	struct entries entries;
	struct raw_entry entry;
	Dwarf_Die unit;

	entries_init(&entries);
	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
		if (entries_enter(&entries, &unit, &entry))
			functions += compare_children(&entries, &unit, wanted);
	ck_assert_uint_gt(functions, 2);
	entries_clear(&entries);
	dwarf_end(dwarf);
}
END_TEST

static void spoil(Elf_Data *data, GRand *random)
{
	for (int i = 0; i < 3; i++)
		((uint8_t *)data->d_buf)[g_rand_int_range(random, 12, (int)data->d_size)] =
			g_rand_int(random);
}

/* Each section is an allocation of its own here, so AddressSanitizer sees a read past its end. */
START_TEST(damage_never_leads_out_of_the_unit)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	owned_fd file = open_fixture(_i);
	owned(Elf) elf = elf_version(EV_CURRENT) ? elf_begin(file, ELF_C_READ, NULL) : NULL;
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	struct entries entries;
	struct raw_entry entry;
	Dwarf_Die unit;

	ck_assert_int_eq(dwarf_get_units(dwarf, NULL, &(Dwarf_CU *){0}, NULL, NULL, &unit, NULL),
			 0);
	for (int round = 0; round < 300; round++) {
		spoil(elf_getdata(
			      elf_section_named(elf, round % 4 ? ".debug_info" : ".debug_abbrev"),
			      NULL),
		      random);
		entries_init(&entries);
		for (bool more = entries_enter(&entries, &unit, &entry); more;) {
			const uint8_t *before = entries.next;

			entries_next(&entries, CONTENT_SCOPE + round % 2, &entry);
			more = entries.next < entries.end;
			if (entries.next > entries.end || (more && entries.next <= before))
				ck_abort_msg("round %d went astray", round);
		}
		entries_clear(&entries);
	}
	dwarf_end(dwarf);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("entries");
	TCase *tests = tcase_create("entries");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, the_same_entries_and_attributes_are_found, 0, 2 * FIXTURE_COUNT);
	tcase_add_loop_test(tests, damage_never_leads_out_of_the_unit, 2, FIXTURE_COUNT);
	suite_add_tcase(suite, tests);
	return suite;
}
