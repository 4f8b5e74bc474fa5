/* The daemon takes a parser's sound answers, and none that breaks a promise. */
#include "fs/engine/bpf/frame.h"
#include "tests/unit/answers.h"
#include "tests/unit/suite.h"

#include <string.h>

static bool is_taken(GBytes *input)
{
	g_autoptr(GBytes) held = input;

	return answers_take(g_bytes_get_data(held, NULL), g_bytes_get_size(held));
}

START_TEST(test_sound_answers_are_taken_only_whole)
{
	g_autoptr(GPtrArray) examples = answers_examples();

	for (unsigned i = 0; i < examples->len; i++) {
		size_t size;
		const char *bytes = g_bytes_get_data(examples->pdata[i], &size);
		g_autofree char *longer = memcpy(g_malloc0(size + 1), bytes, size);

		ck_assert_msg(answers_take(bytes, size), "example %u", i);
		ck_assert(!answers_take(bytes, size - 1));
		ck_assert(!answers_take(longer, size + 1));
	}
}
END_TEST

static void set_text(char **text, const char *value)
{
	g_free(*text);
	*text = g_strdup(value);
}

static void drop(struct formula **formula)
{
	g_clear_pointer(formula, formula_free);
}

static void set_step(struct formula **formula, enum formula_step_kind kind, uint64_t operand)
{
	drop(formula);
	*formula = formula_new(&(struct formula_step){kind, operand}, 1);
}

static void set_load(struct formula **formula, uint64_t address, uint64_t size)
{
	drop(formula);
	*formula = formula_new(
		(struct formula_step[]){{FORMULA_CONSTANT, address}, {FORMULA_LOAD, size}}, 2);
}

/* Each takes two bytes of a record. */
static void add_numbers(struct site *site, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		struct field *field = field_new("more", FIELD_HEX);

		field->size = 1;
		set_load(&field->number, i, 1);
		g_ptr_array_add(site->fields, field);
	}
}

#define SITE(index) ((struct site *)plan->sites->pdata[index])
#define NAME(index) ((char **)&SITE(0)->names->pdata[index])
#define SAVED(index) ((struct formula **)&SITE(0)->saved->pdata[index])
#define GUARD(index) ((struct formula **)&FIELD(1)->guards->pdata[index])
#define FIELD(index) ((struct field *)SITE(0)->fields->pdata[index])

#define REFUSED(damage)                                                                            \
	do {                                                                                       \
		owned(plan) plan = answers_plan(PLAN_KERNEL, POINT_CALL);                          \
		damage;                                                                            \
		check_refused(plan, #damage);                                                      \
	} while (0)

static void check_refused(struct plan *plan, const char *damage)
{
	ck_assert_msg(!is_taken(answers_pack(VERB_PLAN, PLAN_KERNEL, POINT_CALL,
					     (struct reply){.plan = plan})),
		      "taken after %s", damage);
}

START_TEST(test_counts_and_sizes)
{
	REFUSED(g_ptr_array_set_size(plan->sites, 0));
	REFUSED(add_numbers(SITE(1), MOST_VALUE_BYTES / 2));
	REFUSED(set_load(&FIELD(2)->number, 0, 0));
	REFUSED(set_load(&FIELD(2)->number, 0, 3));
	REFUSED(FIELD(0)->count = 65);
	REFUSED(FIELD(0)->count = 0);
	REFUSED(FIELD(0)->size = 0);
	REFUSED(FIELD(0)->size = 3);
	REFUSED(drop(&FIELD(0)->address));
	REFUSED(drop(GUARD(0)));
	REFUSED(set_step(GUARD(0), FORMULA_REGISTER, 99));
	REFUSED(set_step(&FIELD(0)->address, FORMULA_SYMBOL, 1));
	REFUSED(set_step(&FIELD(1)->length, FORMULA_REGISTER, 99));
	REFUSED(set_step(&SITE(0)->caller, FORMULA_REGISTER, 99));
	REFUSED(set_step(&SITE(0)->frame, FORMULA_REGISTER, UINT64_C(1) << 32));
	REFUSED(set_step(&SITE(0)->frame, FORMULA_LOAD, 8));
	REFUSED(set_step(&SITE(0)->frame, FORMULA_OPERATION, OPERATION_ADD));
}
END_TEST

START_TEST(test_kinds_and_roles)
{
	REFUSED(plan->kind = PLAN_TRACEPOINT);
	REFUSED(plan->arch = NULL);
	REFUSED(set_step(&FIELD(3)->address, FORMULA_OPERATION + 1, 0));
	REFUSED(set_step(&FIELD(3)->address, FORMULA_STATIC, 0));
	REFUSED(set_step(&FIELD(3)->address, FORMULA_FIELD, 0));
	REFUSED(FIELD(2)->kind = FIELD_STRING + 1);
	REFUSED(FIELD(2)->kind = FIELD_STRING);
	REFUSED(FIELD(2)->style = STYLE_COMM);
	REFUSED(FIELD(0)->style = STYLE_TIME);
	REFUSED(FIELD(0)->style = STYLE_ERRNO);
	REFUSED(FIELD(2)->style = STYLE_FLAGS);
	REFUSED(FIELD(2)->style = STYLE_IP);
	REFUSED(FIELD(1)->style = STYLE_IP);
	REFUSED(FIELD(3)->style = STYLE_SOCKADDR);
	REFUSED(FIELD(2)->style = (enum field_style) ~0U);
	REFUSED(plan->wants_stack = true);
	REFUSED(set_text(&plan->stack_name, "stack"));
	REFUSED(SITE(2)->role = SITE_TAIL + 1);
	REFUSED(SITE(2)->role = SITE_HIT);
	REFUSED(SITE(1)->role = SITE_CALL_WHOLE);
	REFUSED(SITE(3)->role = SITE_LOOP);
	REFUSED(drop(&SITE(0)->frame));
	REFUSED(drop(&SITE(1)->return_address));
	REFUSED(drop(&SITE(3)->return_address));
}
END_TEST

START_TEST(test_an_end_reads_only_what_each_beginning_saves)
{
	REFUSED(plan->saved_count = 3);
	REFUSED(g_ptr_array_set_size(SITE(0)->saved, 1));
	REFUSED(g_ptr_array_set_size(SITE(0)->saved, (int)(plan->saved_count = 1)));
	REFUSED(g_ptr_array_set_size(SITE(0)->saved, (int)(plan->saved_count = MOST_SAVED + 1)));
	REFUSED(g_ptr_array_add(SITE(1)->saved, NULL));
	REFUSED(set_step(SAVED(0), FORMULA_SAVED, 1));
	REFUSED(set_step(&FIELD(3)->address, FORMULA_SAVED, 0));
	REFUSED(set_step(&SITE(1)->frame, FORMULA_SAVED, 0));
	REFUSED(FIELD(3)->style = STYLE_BYTES);
}
END_TEST

START_TEST(test_texts_of_a_plan)
{
	REFUSED(set_text(NAME(0), NULL));
	REFUSED(set_text(NAME(0), "table:u8 more=%si"));
	REFUSED(set_text(NAME(0), "table):u8"));
	REFUSED(set_text(&SITE(0)->module, "module\n-:group/event"));
	REFUSED(set_text(&SITE(0)->symbol, "/bin/sh:0x10"));
	REFUSED(set_text(&SITE(0)->symbol, NULL));
	REFUSED(set_text(&SITE(0)->system, "sched"));
	REFUSED(set_text(&SITE(0)->function, "work\n# lost 1"));
	REFUSED(set_text(&SITE(0)->description, NULL));
	REFUSED(set_text(&FIELD(2)->name, "n=1"));
	REFUSED(set_text(&g_array_index(FIELD(0)->enumerators, struct enumerator, 0).name, NULL));
	REFUSED(set_text(&plan->args, "\033[2J"));
	REFUSED(g_ptr_array_add(plan->notes, NULL));
	REFUSED(g_ptr_array_add(plan->modules, g_strdup("../..")));
}
END_TEST

#define VALUE_REFUSED(damage)                                                                      \
	do {                                                                                       \
		owned(plan) plan = answers_task_value();                                           \
		damage;                                                                            \
		ck_assert(!is_taken(answers_pack(VERB_TASK_VALUE, PLAN_KERNEL, POINT_ENTRY,        \
						 (struct reply){.plan = plan})));                  \
	} while (0)

static bool takes_task(enum plan_kind kind, bool is_saved)
{
	owned(plan) plan = answers_plan(kind, POINT_CALL);

	set_step(is_saved ? SAVED(0) : &FIELD(3)->address, FORMULA_HIT, HIT_FACT_TASK);
	return is_taken(answers_pack(VERB_PLAN, kind, POINT_CALL, (struct reply){.plan = plan}));
}

START_TEST(test_only_the_kernels_parser_reads_from_the_task)
{
	ck_assert(takes_task(PLAN_KERNEL, false));
	ck_assert(!takes_task(PLAN_PROGRAM, false));
	ck_assert(!takes_task(PLAN_PROGRAM, true));
	REFUSED(set_step(&FIELD(3)->address, FORMULA_HIT, HIT_FACT_TASK + 1));
	REFUSED(set_text(&FIELD(7)->task_word, "+8($task)"));
	VALUE_REFUSED(g_ptr_array_set_size(plan->sites, 0));
	VALUE_REFUSED(set_text(&FIELD(0)->name, "t"));
	VALUE_REFUSED(set_text(&FIELD(0)->task_word, "$task"));
	VALUE_REFUSED(set_step(&FIELD(0)->address, FORMULA_REGISTER, 0));
	VALUE_REFUSED(set_step(&FIELD(0)->address, FORMULA_SYMBOL, site_intern(SITE(0), "table")));
}
END_TEST

static void make_path(struct field *field, uint16_t parent_offset)
{
	field->style = STYLE_PATH;
	field->limit = 0;
	field->path = g_new0(struct path_layout, 1);
	field->path->offsets[DENTRY_PARENT] = parent_offset;
}

static bool takes_path(enum plan_kind kind)
{
	owned(plan) plan = answers_plan(kind, POINT_ENTRY);

	make_path(FIELD(3), 0);
	return is_taken(answers_pack(VERB_PLAN, kind, POINT_ENTRY, (struct reply){.plan = plan}));
}

START_TEST(test_paths_lists_of_strings_and_named_addresses)
{
	ck_assert(takes_path(PLAN_KERNEL));
	ck_assert(!takes_path(PLAN_PROGRAM));
	REFUSED(make_path(FIELD(3), MOST_DENTRY_BYTES));
	REFUSED(make_path(FIELD(1), 0));
	REFUSED(make_path(FIELD(3), 0); FIELD(3)->style = STYLE_PLAIN);
	REFUSED(FIELD(3)->style = STYLE_PATH; FIELD(3)->limit = 0);
	REFUSED(FIELD(3)->style = STYLE_STRINGS; FIELD(3)->size = 2);
	REFUSED(FIELD(1)->style = STYLE_STRINGS; FIELD(1)->size = 8);
	REFUSED(FIELD(2)->style = STYLE_SYMSTR);
}
END_TEST

static bool takes(enum verb verb, struct reply reply)
{
	return is_taken(answers_pack(verb, PLAN_PROGRAM, POINT_ENTRY, reply));
}

static bool takes_listing(const char *names, size_t size)
{
	g_autoptr(GBytes) block = g_bytes_new(names, size);

	return takes(VERB_LIST, (struct reply){.block = block});
}

START_TEST(test_other_answers)
{
	g_autofree char *overlong = g_strnfill(NAME_MAX + 1, 'a');

	ck_assert(takes_listing(overlong + 1, NAME_MAX + 1));
	ck_assert(!takes_listing(overlong, NAME_MAX + 2));
	ck_assert(!takes_listing("b\0a", sizeof("b\0a")));
	ck_assert(!takes_listing("a/b", sizeof("a/b")));
	ck_assert(!takes_listing("", 1));
	ck_assert(!takes_listing("a", 1));
	ck_assert(!takes(VERB_INFO, (struct reply){.text = "\033]0;title\a"}));
	ck_assert(!takes(VERB_LINES, (struct reply){0}));
	ck_assert(!takes(VERB_ADDRESS_TABLE, (struct reply){0}));
	ck_assert(!takes(VERB_PLAN, (struct reply){.code = INT64_C(1) << 32, .text = "no"}));
	ck_assert(!takes(VERB_PLAN, (struct reply){.code = -ENOENT, .text = "no"}));
	ck_assert(!takes(VERB_PLAN, (struct reply){.code = ENOENT}));
}
END_TEST

/* Most bytes of an answer are part of a count or a kind, so each is changed in turn. */
START_TEST(test_any_changed_byte_is_refused_or_harmless)
{
	g_autoptr(GPtrArray) examples = answers_examples();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (unsigned i = 0; i < examples->len; i++) {
		size_t size;
		const char *original = g_bytes_get_data(examples->pdata[i], &size);
		g_autofree char *bytes = g_memdup2(original, size);

		for (size_t at = 0; at < size; at++) {
			bytes[at] = (char)(original[at] ? 0 : g_rand_int_range(random, 1, 10));
			answers_take(bytes, size);
			bytes[at] = original[at];
		}
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("answers");
	TCase *all = tcase_create("answers");

	tcase_add_test(all, test_sound_answers_are_taken_only_whole);
	tcase_add_test(all, test_counts_and_sizes);
	tcase_add_test(all, test_kinds_and_roles);
	tcase_add_test(all, test_an_end_reads_only_what_each_beginning_saves);
	tcase_add_test(all, test_texts_of_a_plan);
	tcase_add_test(all, test_only_the_kernels_parser_reads_from_the_task);
	tcase_add_test(all, test_paths_lists_of_strings_and_named_addresses);
	tcase_add_test(all, test_other_answers);
	tcase_add_test(all, test_any_changed_byte_is_refused_or_harmless);
	suite_add_tcase(suite, all);
	return suite;
}
