/* The words of a tracepoint's print format, and the reads that its fields allow. */
#include "resolver/remote/check_plan.h"
#include "resolver/value/tracepoint/bind_tracepoint.h"
#include "tests/unit/bound.h"
#include "tests/unit/suite.h"

#include <inttypes.h>

static char *format_with(const char *arguments)
{
	return g_strconcat("name: sample\nID: 7\nformat:\n"
			   "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
			   "\tfield:int f;\toffset:8;\tsize:4;\tsigned:1;\n"
			   "\tfield:int fd;\toffset:12;\tsize:4;\tsigned:1;\n"
			   "\tfield:const char * path;\toffset:16;\tsize:8;\tsigned:0;\n"
			   "\tfield:char ** argv;\toffset:24;\tsize:8;\tsigned:0;\n"
			   "\tfield:__u8 address[4];\toffset:32;\tsize:4;\tsigned:0;\n\n"
			   "print fmt: \"a, \\\"%s\\\" (%s\", ",
			   arguments, "\n", NULL);
}

/* "flags: A=0x1 B=0x0/0x6", or "ERRNO: message". */
static char *words_of(const char *arguments, const char *args)
{
	g_autofree char *format = format_with(arguments);
	g_autoptr(GError) error = NULL;
	owned(plan) plan = bound_plan(NULL, SITE_HIT, format, args, &error);

	if (!plan)
		return g_strdup_printf("%d: %s", error->code, error->message);

	const struct field *field = plan_find_field(plan, "f");
	GString *text = g_string_new(field->style == STYLE_FLAGS ? "flags:"
				     : field->kind == FIELD_ENUM ? "enum:"
								 : "number:");
	for (unsigned i = 0; field->enumerators && i < field->enumerators->len; i++) {
		const struct enumerator *word =
			&g_array_index(field->enumerators, struct enumerator, i);

		g_string_append_printf(text, " %s=%" PRId64, word->name, word->value);
		if (word->mask)
			g_string_append_printf(text, "/%#" PRIx64, word->mask);
	}
	return g_string_free(text, FALSE);
}

static const char *const prints[][2] = {
	{"({ int i; foo(REC->f); \"x\"; }), __print_symbolic(REC->fd, {1, \"NO\"}), "
	 "__print_symbolic(REC->f, { 1, \"A\" \"B\" }, { -2, \"C, }\" }, { 0, ((void *)0) })",
	 "enum: AB=1 C, }=-2"},
	{"__print_symbolic(-REC->f, { 2, \"NOENT\" }, { 1UL << 40, \"WIDE\" })", "enum: NOENT=-2"},
	{"__print_symbolic_u64(REC->f, { ((int)(~0U >> 1)), \"MAX\" }, { 1 + (1 << 2), \"FIVE\" })",
	 "enum: MAX=2147483647 FIVE=5"},
	{"(REC->f) ? __print_flags(REC->f, \"|\", {( unsigned long)((( gfp_t)(1u|2u)) & ~(( "
	 "gfp_t)2u)), \"A\"}, {0, \"OFF\"}, {1 << 31, \"TOP\"}) : \"none\", "
	 "REC->f & 1 ? \"true\" : \"false\"",
	 "flags: none=0/0xffffffff A=1 TOP=2147483648"},
	{"(REC->f & (1 | 2)) ? __print_flags(REC->f & (1 | 2), \"|\", { 1, \"S\" }, { 2, \"D\" }) "
	 ": \"R\", REC->f & (1 << 2) ? \"+\" : \"\"",
	 "flags: R+=4/0x7 R=0/0x3 S=1 D=2"},
	{"REC->f & 1 ? \"logical\" : \"physical\", __print_symbolic((REC->f >> 8 & 0x3), {0, "
	 "\"Fixed\"}, {2, \"SMI\"}, {4, \"BEYOND\"}), REC->f & 2 ? 'W' : '-'",
	 "flags: Fixed=0/0x300 SMI=512/0x300 physical=0/0x1 logical=1 W=2"},
	{"REC->f ? \"write\" : \"read\"", "enum: read=0 write=1"},
	{"REC->f == 0 ? \"OK\" : __print_symbolic(REC->f, {1, \"BAD\"})", "enum: OK=0 BAD=1"},
	{"__print_flags(REC->f, \"|\", { (1UL << (LEFT_BIT)), \"LEFT\" }, { 4, \"KEPT\" })",
	 "flags: KEPT=4"},
	{"__print_symbolic(REC->f, { MODE_ABS, \"ABS\" })",
	 "61: args: `f:name`: the print format's words for f need the value of MODE_ABS, which the "
	 "kernel's BTF does not give; use enum(NAME), or drop the cast"},
	{"REC->fd == 1 ? __print_symbolic(REC->f, {1, \"A\"}) : __print_symbolic(REC->f, {1, "
	 "\"B\"})",
	 "22: args: `f:name`: the print format's words for f depend on fd; use enum(NAME), or drop "
	 "the cast"},
	{"__print_flags((1 << REC->f), \"|\", {1, \"A\"})",
	 "95: args: `f:name`: the print format computes its words for f in a way that probefs "
	 "cannot follow; use enum(NAME), or drop the cast"},
	{"REC->f ? 4 : 8, REC->f ? \"\" : \"un\"",
	 "22: args: `f:name`: the print format has no words for f; use enum(NAME), flags(PREFIX) "
	 "or another type, or drop the cast"},
};

START_TEST(a_name_is_a_word_of_the_print_format)
{
	g_autofree char *text = words_of(prints[_i][0], "f:name");

	ck_assert_str_eq(text, prints[_i][1]);
}
END_TEST

START_TEST(a_number_keeps_its_words_for_the_filter)
{
	g_autofree char *text = words_of("__print_symbolic(REC->f, {-1, \"A\"})", _i ? "f" : "");

	ck_assert_str_eq(text, "number: A=-1");
}
END_TEST

static const char *const reads[][2] = {
	{"address:name", "22: args: `address:name`: only a number has a name; drop the cast"},
	{"address:bytes[5]",
	 "22: args: `address:bytes[5]`: it has only 4 bytes; write :bytes without a length"},
	{"(f+1):name", "22: args: `(f+1):name`: only a tracepoint's own field has a name; use "
		       "enum(NAME) or flags(PREFIX)"},
	{"address:ustring", "address=address:string"},
	{"*(long *)address", "22: args: `*(long *)address`: it goes past the end of the "
			     "tracepoint's field; read less of it"},
};

START_TEST(a_read_stays_within_its_field)
{
	g_autofree char *format = format_with("REC->f");
	g_autofree char *text = bound_text(NULL, format, reads[_i][0]);

	ck_assert_str_eq(text, reads[_i][1]);
}
END_TEST

static bool loads_user_memory(const struct formula *formula)
{
	unsigned count;
	const struct formula_step *steps = formula_steps(formula, &count);

	while (count && steps[count - 1].kind != FORMULA_USER_LOAD)
		count--;
	return count;
}

/* The caller can pass any address, and must not be shown what the kernel has there. */
START_TEST(only_a_system_calls_pointers_are_user_pointers)
{
	g_autofree char *format = format_with("REC->f");
	owned(args) args = args_parse(
		&(struct wanted_fields){.args = "path:string first=argv[0]:string c=path[fd]"},
		NULL);
	owned(plan) plan = plan_new(PLAN_TRACEPOINT);
	struct site *site = site_new();
	struct tracepoint_binder binder = tracepoint_binder(NULL);

	site->system = g_strdup(_i ? "syscalls" : "sched");
	g_ptr_array_add(plan->sites, site);
	ck_assert(bind_tracepoints(&binder, plan, (const char *[]){format}, args, NULL));
	ck_assert(!binder.wants_kernel);
	ck_assert_int_eq(site_find_field(site, "path")->in_user_memory, _i);
	ck_assert_int_eq(site_find_field(site, "first")->in_user_memory, _i);
	ck_assert_int_eq(loads_user_memory(site_find_field(site, "first")->address), _i);
	ck_assert_int_eq(loads_user_memory(site_find_field(site, "c")->number), _i);
}
END_TEST

static bool is_sound(const char *system, enum plan_kind kind, enum formula_step_kind step,
		     uint64_t operand)
{
	g_autofree char *format = format_with("REC->f");
	owned(plan) plan = bound_plan(NULL, SITE_HIT, format, "f", NULL);
	struct site *site = plan->sites->pdata[0];
	struct field *field = site->fields->pdata[0];

	plan->kind = kind;
	plan->source = g_strdup("tracefs");
	site->function = g_strdup("sample");
	site->system = g_strdup(system);
	site->event = g_strdup(system ? "sample" : NULL);
	formula_free(field->number);
	field->number = formula_new(&(struct formula_step){step, operand}, 1);
	return plan_is_sound(plan, system ? POINT_TRACEPOINT : POINT_ENTRY);
}

START_TEST(a_parsers_plan_has_a_record_only_at_a_tracepoint)
{
	ck_assert(is_sound("sched", PLAN_TRACEPOINT, FORMULA_FIELD, 0));
	ck_assert(!is_sound("sched", PLAN_TRACEPOINT, FORMULA_FIELD_SIZE, 1));
	ck_assert(!is_sound("sched", PLAN_TRACEPOINT, FORMULA_REGISTER, 0));
	ck_assert(!is_sound("..", PLAN_TRACEPOINT, FORMULA_FIELD, 0));
	ck_assert(is_sound(NULL, PLAN_PROGRAM, FORMULA_CONSTANT, 0));
	ck_assert(!is_sound(NULL, PLAN_PROGRAM, FORMULA_FIELD, 0));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("tracepoint");
	TCase *tests = tcase_create("tracepoint");

	tcase_add_loop_test(tests, a_name_is_a_word_of_the_print_format, 0, G_N_ELEMENTS(prints));
	tcase_add_loop_test(tests, a_number_keeps_its_words_for_the_filter, 0, 2);
	tcase_add_loop_test(tests, a_read_stays_within_its_field, 0, G_N_ELEMENTS(reads));
	tcase_add_loop_test(tests, only_a_system_calls_pointers_are_user_pointers, 0, 2);
	tcase_add_test(tests, a_parsers_plan_has_a_record_only_at_a_tracepoint);
	suite_add_tcase(suite, tests);
	return suite;
}
