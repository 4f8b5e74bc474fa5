#include "arch/machines.h"
#include "fs/engine/attach/grouping.h"
#include "fs/engine/bpf/code.h"
#include "tests/unit/suite.h"

#define TEXT 0xffffffff81000000
#define SHORT 50

static struct plan *new_plan(enum plan_kind kind)
{
	struct plan *plan = plan_new(kind);

	plan->arch = arch_running();
	return plan;
}

/* It has a place both in the kernel and in a file. */
static void add_site(struct plan *plan, uint64_t offset, bool on_return)
{
	struct site *site = site_new();

	site->symbol = g_strdup("function");
	site->symbol_address = TEXT;
	site->symbol_offset = site->file_offset = offset;
	site->on_return = on_return;
	g_ptr_array_add(plan->sites, site);
}

/* "0+1 2|3" has two events, of which the first has two probes, of which the first has two sites. */
static char *grouped(const struct plan *plan, struct features features, unsigned length,
		     const bool *omitted)
{
	struct engine engine = {.features = features};
	g_autofree unsigned *lengths = g_new(unsigned, plan->sites->len);
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < plan->sites->len; i++)
		lengths[i] = length;

	g_autoptr(GPtrArray) events = group_sites(&engine, plan, omitted, lengths, NULL);
	for (unsigned i = 0; i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];

		for (unsigned j = 0; j < event->defined->len; j++) {
			const GArray *sites =
				((struct kernel_probe *)event->defined->pdata[j])->sites;

			for (unsigned k = 0; k < sites->len; k++)
				g_string_append_printf(text, "%s%u",
						       k   ? "+"
						       : j ? " "
						       : i ? "|"
							   : "",
						       g_array_index(sites, unsigned, k));
		}
	}
	return g_string_free(text, FALSE);
}

#define assert_grouped(expected, ...)                                                              \
	do {                                                                                       \
		g_autofree char *text = grouped(__VA_ARGS__);                                      \
		ck_assert_str_eq(text, expected);                                                  \
	} while (0)

static const struct features oldest = {0};
static const struct features newest = {.has_function_address = true, .has_uprobe_address = true};

START_TEST(test_kprobes_that_the_kernel_may_move_together_are_kept_apart)
{
	owned(plan) plan = new_plan(PLAN_KERNEL);

	add_site(plan, 0, false);
	add_site(plan, 16, false);
	add_site(plan, 64, false);
	add_site(plan, 64, false);
	assert_grouped("1 2+3|0", plan, oldest, SHORT, NULL);
	assert_grouped("0 3", plan, oldest, SHORT, (bool[]){false, true, true, false});
}
END_TEST

START_TEST(test_uprobes_at_one_offset_in_their_pages_are_kept_apart)
{
	owned(plan) plan = new_plan(PLAN_PROGRAM);

	add_site(plan, 16, false);
	add_site(plan, 17, false);
	add_site(plan, 16 + getpagesize(), false);
	assert_grouped("1 2|0", plan, oldest, SHORT, NULL);
}
END_TEST

START_TEST(test_returns_come_first_and_share_only_where_they_show_an_address)
{
	owned(plan) plan = new_plan(_i ? PLAN_PROGRAM : PLAN_KERNEL);

	for (unsigned i = 0; i < 4; i++)
		add_site(plan, i < 2 ? 0 : 64, i % 2);
	assert_grouped("3|1|0 2", plan, oldest, SHORT, NULL);
	assert_grouped("1 3|0 2", plan, newest, SHORT, NULL);
}
END_TEST

/* Of two probes at one place, the one that is defined later runs first. */
START_TEST(test_sites_that_are_too_long_for_one_program_keep_their_order)
{
	owned(plan) plan = new_plan(PLAN_PROGRAM);

	for (unsigned i = 0; i < 5; i++)
		add_site(plan, 0, false);
	add_site(plan, 64, false);
	assert_grouped("4 5|2+3|0+1", plan, oldest, CODE_MOST_INSTRUCTIONS * 2 / 5, NULL);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("grouping");
	TCase *tests = tcase_create("grouping");

	tcase_add_test(tests, test_kprobes_that_the_kernel_may_move_together_are_kept_apart);
	tcase_add_test(tests, test_uprobes_at_one_offset_in_their_pages_are_kept_apart);
	tcase_add_loop_test(
		tests, test_returns_come_first_and_share_only_where_they_show_an_address, 0, 2);
	tcase_add_test(tests, test_sites_that_are_too_long_for_one_program_keep_their_order);
	suite_add_tcase(suite, tests);
	return suite;
}
