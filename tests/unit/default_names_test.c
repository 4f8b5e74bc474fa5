/* Every name that a default shows can be written to `args`, and reads the same value there. */
#include "resolver/plan/parts.h"
#include "resolver/resolver.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <stdlib.h>

static const struct {
	const char *file;
	const char *functions; /* a regular expression */
} programs[] = {
	{"names/gcc", "."},
	{"names/clang", "."},
	{"names/classes", "."},
	{"names/g++", "."},
	{"names/clang++", "."},
	{"standard/g++", "^(in|out)_"},
	{"standard/clang++", "^(in|out)_|^std::(vector|optional)"},
	{"standard/libc++", "^(in|out)_"},
	{"standard/rust", "^in_|^standard::"},
	{"values/enums-O0", "^enums::"},
	{"standard/go", "^(main|reflect)\\."},
};

static const struct point points[] = {
	{.kind = POINT_ENTRY},
	{.kind = POINT_RETURN},
	{.kind = POINT_LINE, .relative = true, .number = 2},
};

static void describe_formula(GString *text, const char *role, const struct formula *formula)
{
	unsigned count = 0;
	const struct formula_step *steps = formula ? formula_steps(formula, &count) : NULL;

	g_string_append_printf(text, " %s", role);
	for (unsigned i = 0; i < count; i++)
		g_string_append_printf(text, ":%d,%" G_GINT64_MODIFIER "x", steps[i].kind,
				       steps[i].operand);
}

/* All that decides how a field and its parts are read and shown. Empty if there is none. */
static char *describe(const struct site *site, const char *name)
{
	const GPtrArray *fields = site->fields;
	GString *text = g_string_new(NULL);
	unsigned index;

	if (!g_ptr_array_find(site->fields, site_find_field(site, name), &index))
		return g_string_free(text, FALSE);
	for (unsigned i = index; i < parts_end(fields, index); i++) {
		const struct field *field = fields->pdata[i];

		g_string_append_printf(text, "[kind %d size %u count %u limit %u style %d shape %d",
				       field->kind, field->size, field->count, field->limit,
				       field->style, field->shape);
		describe_formula(text, "number", field->number);
		describe_formula(text, "address", field->address);
		describe_formula(text, "length", field->length);
		for (unsigned j = 0; field->guards && j < field->guards->len; j++)
			describe_formula(text, "guard", field->guards->pdata[j]);
		g_string_append_printf(text, " %s]", field->label ?: "");
	}
	return g_string_free(text, FALSE);
}

static void check_name(struct target *target, const char *function, const struct point *point,
		       const struct plan *defaults, const char *name)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *args = g_strconcat("again=", name, NULL);
	owned(plan) plan =
		target_plan(target, function, point, &(struct wanted_fields){.args = args}, &error);

	ck_assert_msg(plan, "%s: %s: %s", function, name, error->message);
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = defaults->sites->pdata[i];

		if (!site_find_field(site, name))
			continue;

		g_autofree char *shown = describe(site, name);
		g_autofree char *named = describe(plan->sites->pdata[i], "again");
		ck_assert_msg(g_str_equal(shown, named),
			      "%s: %s is %.900s by default, but %.900s by name", function, name,
			      shown, named);
	}
}

/* By its name, a part has the conditions under which it applies, and a struct is flattened. */
static void check_part(struct target *target, const char *function, const struct point *point,
		       const struct field *part)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *args = g_strconcat("again=", part->name, NULL);
	owned(plan) plan =
		target_plan(target, function, point, &(struct wanted_fields){.args = args}, &error);

	ck_assert_msg(plan, "%s: %s: %s", function, part->name, error->message);

	const struct field *named = plan_find_field(plan, "again");
	ck_assert_msg(named && named->kind == part->kind && named->size == part->size,
		      "%s: %s is another value by name", function, part->name);
}

/* Returns how many names there were. */
static unsigned check_point(struct target *target, const char *function, const struct point *point)
{
	owned(plan) plan = target_plan(target, function, point, NULL, NULL);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned i = 0; plan && i < plan->sites->len; i++) {
		const GPtrArray *fields = ((const struct site *)plan->sites->pdata[i])->fields;

		for (unsigned j = 0; j < fields->len; j = parts_end(fields, j)) {
			char *name = ((struct field *)fields->pdata[j])->name;

			if (g_hash_table_add(names, name))
				check_name(target, function, point, plan, name);
		}
		for (unsigned j = 0; strstr(function, "in_") && j < fields->len; j++) {
			struct field *part = fields->pdata[j];

			if (part->depth && part->kind != FIELD_UNKNOWN && !field_is_whole(part) &&
			    g_hash_table_add(names, part->name))
				check_part(target, function, point, part);
		}
	}
	return g_hash_table_size(names);
}

START_TEST(a_default_name_reads_the_same_value)
{
	struct resolver *resolver = resolver_new(&(struct resolver_options){
		.srcdir = "tests/fixtures", .debugdir = "", .tracefs = "", .max_sites = 64});
	g_autofree char *path = g_build_filename(getenv("FIXTURES"), programs[_i].file, NULL);
	owned_fd file = open(path, O_RDONLY);
	struct target *target = resolver_program(resolver, file, path, NULL, NULL);
	g_autoptr(GPtrArray) functions = target_list(target, NULL);
	g_autoptr(GRegex) wanted = g_regex_new(programs[_i].functions, 0, 0, NULL);
	unsigned names = 0;

	for (unsigned i = 0; i < functions->len; i++)
		if (g_regex_match(wanted, functions->pdata[i], 0, NULL))
			for (unsigned j = 0; j < G_N_ELEMENTS(points); j++)
				names += check_point(target, functions->pdata[i], &points[j]);
	ck_assert_uint_gt(names, 40);
	target_unref(target);
	resolver_free(resolver);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("default_names");
	TCase *names = tcase_create("names");

	tcase_set_timeout(names, 60);
	tcase_add_loop_test(names, a_default_name_reads_the_same_value, 0, G_N_ELEMENTS(programs));
	suite_add_tcase(suite, names);
	return suite;
}
