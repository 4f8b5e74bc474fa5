/* The resolver on files for other machines, and on files that are damaged or change under it. */
#include "resolver/resolver.h"
#include "resolver/site/copies.h"
#include "resolver/site/point_positions.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/program.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const struct point entry = {.kind = POINT_ENTRY};
static struct resolver *resolver;
static char *folder;

static void begin(void)
{
	folder = g_dir_make_tmp(NULL, NULL);
	resolver = resolver_new(&(struct resolver_options){
		.srcdir = "tests/fixtures", .debugdir = folder, .tracefs = folder, .max_sites = 8});
}

static void end(void)
{
	rmdir(folder);
	resolver_free(resolver);
	g_free(folder);
}

static char *fixture_path(const char *name)
{
	return g_strdup_printf("%s/sites/%s", getenv("FIXTURES"), name);
}

static GString *fixture_bytes(const char *name)
{
	g_autofree char *path = fixture_path(name);
	g_autofree char *bytes = NULL;
	size_t size;

	ck_assert(g_file_get_contents(path, &bytes, &size, NULL));
	return g_string_new_len(bytes, (gssize)size);
}

static int file_with(const GString *bytes)
{
	int file = memfd_create("program", 0);

	ck_assert_int_eq(write(file, bytes->str, bytes->len), bytes->len);
	return file;
}

static struct target *open_fixture(const char *name)
{
	g_autofree char *path = fixture_path(name);
	owned_fd file = open(path, O_RDONLY);

	return resolver_program(resolver, file, path, NULL, NULL);
}

static void assert_refusal(struct target *target, const char *function, int code, const char *text)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(target_plan(target, function, &entry, NULL, &error));
	ck_assert_int_eq(error->code, code);
	ck_assert_msg(strstr(error->message, text), "%s", error->message);
}

START_TEST(without_kprobes_the_kernel_is_empty)
{
	owned(target) kernel = resolver_kernel(resolver, NULL, NULL);
	g_autoptr(GPtrArray) names = target_list(kernel, NULL);

	ck_assert_uint_eq(names->len, 0);
	ck_assert(!target_lookup(kernel, "vfs_write", NULL));
	assert_refusal(kernel, "vfs_write", EOPNOTSUPP, "CONFIG_KPROBE_EVENTS");
}
END_TEST

START_TEST(refusals_name_a_remedy)
{
	owned(target) target = open_fixture("gcc-O2");

	assert_refusal(target, "chily", ENOENT, "the nearest are chilly");
	assert_refusal(target, "twin@nowhere.c", ENOENT, "twin/info");
	assert_refusal(target, "*", ENOSPC, "the limit is 8");
}
END_TEST

START_TEST(a_foreign_file_is_browsable_only)
{
	static const char *const files[] = {"foreign-aarch64", "foreign-powerpc64le",
					    "foreign-riscv32"};
	static const char *const machines[] = {"arm64", "ppc64le", "RISC-V"};
	owned(target) target = open_fixture(files[_i]);
	g_autoptr(GPtrArray) names = target_list(target, NULL);
	g_autofree char *info = target_info(target, "global", NULL);
	g_autofree char *lines = target_lines(target, "global", NULL);

	ck_assert(g_ptr_array_find_with_equal_func(names, "global", g_str_equal, NULL));
	ck_assert_ptr_nonnull(strstr(info, "foreign.c:5"));
	ck_assert_ptr_nonnull(strstr(lines, "return outside(n) + total;"));
	assert_refusal(target, "global", EOPNOTSUPP, machines[_i]);
}
END_TEST

static uint64_t position_offset(const struct position_set *set, size_t index)
{
	const struct position *position = &g_array_index(set->positions, struct position, index);

	return position->address - position->copy->address;
}

START_TEST(entries_and_ifuncs_on_every_architecture)
{
	static const char *const files[] = {"foreign-x86_64", "foreign-aarch64",
					    "foreign-powerpc64le"};
	static const unsigned local_entries[] = {0, 0, 8};
	struct progress progress = {0};
	struct resolver_options options = {.max_sites = 8, .progress = &progress};
	g_autofree char *path = fixture_path(files[_i]);
	owned_fd file = open(path, O_RDONLY);
	owned(image) image = program_read(&options, file, path, NULL, NULL);
	g_autoptr(GPtrArray) images = g_ptr_array_new();

	g_ptr_array_add(images, image);

	g_autoptr(GArray) global = copies_select(images, "global", NULL);
	g_autoptr(GArray) indirect = copies_select(images, "indirect", NULL);
	owned(position_set) call =
		point_positions(global, "global", &(struct point){.kind = POINT_CALL}, NULL);
	owned(position_set) offset =
		point_positions(global, "global", &(struct point){.kind = POINT_OFFSET}, NULL);

	ck_assert_uint_eq(position_offset(call, 0), local_entries[_i]);
	ck_assert_int_eq(g_array_index(call->positions, struct position, 1).pc_kind, PC_RETURNING);
	ck_assert_uint_eq(position_offset(offset, 0), 0);
	ck_assert_uint_eq(indirect->len, 2);
	ck_assert_str_eq(copies_get(indirect, 0)->symbol.raw, "first");
	ck_assert_str_eq(copies_get(indirect, 1)->symbol.raw, "second");
}
END_TEST

/* Every call gives either an answer or a refusal. */
static void browse(struct target *target)
{
	static const char *const names[] = {"split", "twin",	  "indirect", "unrolled",
					    "ch*",   "@copies.c", "sdt:*"};
	g_autoptr(GPtrArray) listing = target_list(target, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_free(target_info(target, names[i], NULL));
		g_free(target_lines(target, names[i], NULL));
		for (enum point_kind kind = POINT_ENTRY; kind <= POINT_OFFSET; kind++) {
			g_autoptr(GError) error = NULL;
			owned(plan) plan = target_plan(
				target, names[i], &(struct point){kind, true, 2}, NULL, &error);

			if (!plan == !error)
				ck_abort_msg("%s, point %d", names[i], kind);
		}
	}
}

START_TEST(damaged_files_are_refused_or_read)
{
	static const char *const files[] = {"damage-gcc", "damage-clang", "markers-gcc"};
	g_autoptr(GString) intact = fixture_bytes(files[_i % G_N_ELEMENTS(files)]);
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);

	for (int round = 0; round < 40; round++) {
		g_autoptr(GString) bytes = g_string_new_len(intact->str, (gssize)intact->len);

		for (int flips = 1 << round % 8; flips--;)
			bytes->str[g_rand_int_range(random, 0, (int)bytes->len)] =
				(char)g_rand_int(random);

		owned_fd file = file_with(bytes);
		owned(target) target = resolver_program(resolver, file, "/damaged", NULL, NULL);
		browse(target);
	}
}
END_TEST

START_TEST(a_string_section_without_an_end_is_not_read)
{
	g_autoptr(GString) bytes = fixture_bytes("gcc-O2");
	owned(Elf) elf = elf_memory(bytes->str, bytes->len);
	g_autoptr(GError) error = NULL;
	GElf_Shdr header;

	ck_assert(gelf_getshdr(elf_section_named(elf, _i ? ".debug_str" : ".debug_line_str"),
			       &header));
	bytes->str[header.sh_offset + header.sh_size - 1] = 'x';

	owned_fd file = file_with(bytes);
	owned(target) target = resolver_program(resolver, file, "/endless", NULL, NULL);
	ck_assert_ptr_null(target_lines(target, "split", &error));
	ck_assert_int_eq(error->code, ENODATA);
	browse(target);
}
END_TEST

START_TEST(a_program_may_be_truncated_while_it_is_read)
{
	g_autoptr(GString) bytes = fixture_bytes("gcc-O2");
	owned_fd file = file_with(bytes);
	owned(target) target = resolver_program(resolver, file, "/truncated", NULL, NULL);

	ck_assert(target_lookup(target, _i ? "only_inlined" : "twin", NULL));
	ck_assert_int_eq(ftruncate(file, 0), 0);
	browse(target);
}
END_TEST

/* Opens the fixture that has no DWARF and links to `debug_path`. */
static struct target *open_stripped(char **debug_path)
{
	*debug_path = g_strconcat(folder, "/stripped.debug", NULL);
	return open_fixture("separate/stripped");
}

START_TEST(a_debug_file_may_be_truncated_while_it_is_mapped)
{
	g_autoptr(GString) bytes = fixture_bytes("separate/elsewhere/stripped.debug");
	g_autofree char *path = NULL;
	owned(target) target = open_stripped(&path);

	ck_assert(g_file_set_contents(path, bytes->str, (gssize)bytes->len, NULL));
	ck_assert(target_lookup(target, "only_inlined", NULL));
	ck_assert_int_eq(truncate(path, 0), 0);
	browse(target);
	unlink(path);
}
END_TEST

START_TEST(a_fifo_is_never_opened)
{
	g_autofree char *path = NULL;
	owned(target) target = open_stripped(&path);

	ck_assert_int_eq(mkfifo(path, 0600), 0);
	assert_refusal(target, "twin", ENOENT, "stripped");
	unlink(path);
}
END_TEST

static unsigned open_descriptors(void)
{
	g_autoptr(GDir) files = g_dir_open("/proc/self/fd", 0, NULL);
	unsigned count = 0;

	while (g_dir_read_name(files))
		count++;
	return count;
}

START_TEST(few_of_many_programs_are_kept)
{
	g_autoptr(GString) bytes = fixture_bytes("gcc-O2");
	unsigned before = open_descriptors();

	for (int i = 0; i < 200; i++) {
		owned_fd file = file_with(bytes);
		owned(target) target = resolver_program(resolver, file, "/many", NULL, NULL);

		ck_assert(target_lookup(target, "only_inlined", NULL));
	}
	ck_assert_uint_le(open_descriptors() - before, 32);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("resolver");
	TCase *tests = tcase_create("resolver");

	tcase_add_checked_fixture(tests, begin, end);
	tcase_add_test(tests, without_kprobes_the_kernel_is_empty);
	tcase_add_test(tests, refusals_name_a_remedy);
	tcase_add_loop_test(tests, a_foreign_file_is_browsable_only, 0, 3);
	tcase_add_loop_test(tests, entries_and_ifuncs_on_every_architecture, 0, 3);
	tcase_add_loop_test(tests, a_string_section_without_an_end_is_not_read, 0, 2);
	tcase_add_loop_test(tests, damaged_files_are_refused_or_read, 0, 12);
	tcase_add_loop_test(tests, a_program_may_be_truncated_while_it_is_read, 0, 2);
	tcase_add_test(tests, a_debug_file_may_be_truncated_while_it_is_mapped);
	tcase_add_test(tests, a_fifo_is_never_opened);
	tcase_add_test(tests, few_of_many_programs_are_kept);
	suite_add_tcase(suite, tests);
	return suite;
}
