/* Go's function table gives the sites that its DWARF gives; a damaged one is refused or harmless.
 */
#include "resolver/site/copies.h"
#include "resolver/site/point_positions.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/go/body.h"
#include "resolver/symbol/program.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <sys/mman.h>

#define ROUNDS 10
#define MODULE_BYTES 512
#define INLINE_TREE_BYTES 65536

static struct progress progress;
static const struct resolver_options options = {.max_sites = 1000, .progress = &progress};

static int open_fixture(const char *name)
{
	g_autofree char *path = g_strdup_printf("%s/sites/%s", getenv("FIXTURES"), name);

	elf_version(EV_CURRENT);
	return open(path, O_RDONLY);
}

static char *sites_of(struct image *image, const char *name, struct point point)
{
	g_autoptr(GPtrArray) images = g_ptr_array_new();
	GString *text = g_string_new(name);

	g_ptr_array_add(images, image);

	g_autoptr(GArray) copies = copies_select(images, name, NULL);
	owned(position_set) set = copies ? point_positions(copies, name, &point, NULL) : NULL;

	for (size_t i = 0; set && i < set->positions->len; i++) {
		const struct position *position =
			&g_array_index(set->positions, struct position, i);
		uint64_t offset;

		ck_assert_int_ne(position->pc_kind, PC_RETURNED);
		ck_assert(program_file_offset(image_program(image), position->address, PF_X,
					      &offset));
		g_string_append_printf(text, " %" G_GINT64_MODIFIER "x", position->address);
	}
	return g_string_free(text, FALSE);
}

START_TEST(sites_are_those_of_the_build_with_dwarf)
{
	static const char *const names[] = {
		"main.main",	    "main.straight",   "main.leaf",    "runtime.mallocgc",
		"runtime.newstack", "runtime.memmove", "runtime.lock", "runtime.(*mspan).base"};
	owned_fd whole_file = open_fixture("go-table");
	owned_fd stripped_file = open_fixture("go-table-stripped");
	owned(image) whole = program_read(&options, whole_file, "whole", NULL, NULL);
	owned(image) stripped = program_read(&options, stripped_file, "stripped", NULL, NULL);

	for (size_t i = 0; i < whole->symbols->functions->len; i++) {
		const struct symbol *wanted = symbols_get(whole->symbols, i);
		const struct symbol *found = symbols_at(stripped->symbols, wanted->address);

		if (g_str_has_prefix(wanted->raw, "go:")) /* the linker's labels */
			continue;
		ck_assert_msg(found && found->is_go && found->address == wanted->address &&
				      found->size == wanted->size,
			      "%s differs", wanted->raw);
	}
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(names); i++) {
		struct point point = {.kind = i % 2 ? POINT_RETURN : POINT_ENTRY};
		g_autofree char *wanted = sites_of(whole, names[i / 2], point);
		g_autofree char *found = sites_of(stripped, names[i / 2], point);

		ck_assert(i % 2 || strchr(wanted, ' '));
		ck_assert_str_eq(found, wanted);
	}
}
END_TEST

struct part_of_file {
	uint64_t offset;
	size_t size;
};

static struct part_of_file part_at(const struct go_table *table, struct go_bytes bytes, size_t most)
{
	for (size_t i = 0; i < table->memory->segments->len; i++) {
		const struct go_segment *segment =
			&g_array_index(table->memory->segments, struct go_segment, i);
		uintptr_t within = (uintptr_t)bytes.start - (uintptr_t)segment->contents;

		if (segment->contents && within < segment->header.p_filesz)
			return (struct part_of_file){segment->header.p_offset + within,
						     MIN(bytes.size, most)};
	}
	ck_abort_msg("the table lacks a part");
}

static struct part_of_file choose_part(int file, int number)
{
	owned(Elf) elf = elf_begin(file, ELF_C_READ, NULL);
	owned(go_table) table = go_table_read(file, elf, NULL);
	owned(go_body) body = go_body_new(table);
	const struct go_module *module = &table->module;
	const struct part_of_file parts[] = {
		part_at(table, module->words, MODULE_BYTES),
		part_at(table, go_memory_at(table->memory, go_module_word(module, MODULE_HEADER)),
			16),
		part_at(table, table->names, SIZE_MAX),
		part_at(table, table->units, SIZE_MAX),
		part_at(table, table->files, SIZE_MAX),
		part_at(table, table->values, SIZE_MAX),
		part_at(table, go_module_slice(module, MODULE_FUNCTIONS, 1), SIZE_MAX),
		part_at(table, go_memory_at(table->memory, body->trees), INLINE_TREE_BYTES),
	};

	return parts[number];
}

static int damaged_copy(GBytes *contents, struct part_of_file part, GRand *random)
{
	int file = memfd_create("damaged", 0);
	size_t size;
	const void *bytes = g_bytes_get_data(contents, &size);

	ck_assert_int_eq(write(file, bytes, size), size);
	for (int count = 1 << g_rand_int_range(random, 0, 5); count--;) {
		uint8_t byte = g_rand_boolean(random) ? g_rand_int(random) : 0xff;
		off_t at = (off_t)part.offset + g_rand_int_range(random, 0, (int)part.size);

		ck_assert_int_eq(pwrite(file, &byte, 1, at), 1);
	}
	return file;
}

START_TEST(a_damaged_table_is_refused_or_gives_sites_in_the_code)
{
	owned_fd original = open_fixture("go-table-stripped");
	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(original, FALSE, NULL);
	g_autoptr(GBytes) contents = g_mapped_file_get_bytes(mapped);
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	struct part_of_file part = choose_part(original, _i);

	for (unsigned round = 0; round < ROUNDS; round++) {
		owned_fd file = damaged_copy(contents, part, random);
		owned(image) image = program_read(&options, file, "damaged", NULL, NULL);

		ck_assert(image_dwarf_problem(image) ||
			  (image_dwarf(image) && image->symbols->functions->len));
		g_free(sites_of(image, "main.*", (struct point){.kind = POINT_ENTRY}));
		g_free(sites_of(image, "main.*", (struct point){.kind = POINT_CALL}));
		g_free(sites_of(image, "main.straight",
				(struct point){.kind = POINT_LINE, .number = 14}));
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("Go's function table");
	TCase *tests = tcase_create("table");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, sites_are_those_of_the_build_with_dwarf);
	tcase_add_loop_test(tests, a_damaged_table_is_refused_or_gives_sites_in_the_code, 0, 8);
	suite_add_tcase(suite, tests);
	return suite;
}
