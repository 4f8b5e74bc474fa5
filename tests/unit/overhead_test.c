/* The loads that the overhead guard works out from counts of idle hits. */
#include "fs/probe/state/breakpoints.h"
#include "tests/unit/suite.h"

#define MS 1000000ULL
#define HIT_COST 1000

static struct breakpoints *breakpoints;
static uint64_t hits[3];

/* Three functions, of which the first two end in one callee. */
static void begin(void)
{
	owned(plan) plan = plan_new(PLAN_PROGRAM);

	for (unsigned i = 0; i < G_N_ELEMENTS(hits); i++) {
		struct site *site = site_new();

		site->function = g_strdup_printf("f%u", i);
		site->copy = i;
		site->is_in_callee = true;
		g_ptr_array_add(plan->sites, site);
		hits[i] = 0;
	}
	breakpoints = breakpoints_new(plan, NULL, (unsigned[]){0, 0, 2}, 0);
}

static void end(void)
{
	breakpoints_free(breakpoints);
}

/* The two breakpoints have taken these percentages of a CPU from 0 until `read`. */
static void measure(unsigned first, unsigned second, uint64_t begun, uint64_t read, uint64_t ended)
{
	hits[0] = read / HIT_COST * first / 100;
	hits[2] = read / HIT_COST * second / 100;
	breakpoints_measure(breakpoints, &(struct idle_reading){hits, HIT_COST, begun, ended});
}

static void measure_for_two_seconds(unsigned first, unsigned second)
{
	for (uint64_t now = 100 * MS; now <= 2000 * MS; now += 100 * MS)
		measure(first, second, now, now, now);
}

START_TEST(test_a_steady_load_is_known_within_two_seconds)
{
	measure_for_two_seconds(30, 2);
	ck_assert_double_eq_tol(breakpoints->load, 0.32, 0.003);
}
END_TEST

START_TEST(test_a_guard_that_is_held_up_overstates_no_load)
{
	uint64_t begun = 2100 * MS, ended = 7100 * MS, next = ended + 100 * MS;

	measure_for_two_seconds(5, 0);
	measure(5, 0, begun, _i ? ended : begun, ended);
	ck_assert_double_le(breakpoints->load, 0.05);
	measure(5, 0, next, next, next);
	ck_assert_double_le(breakpoints->load, 0.05);
}
END_TEST

START_TEST(test_the_costliest_breakpoint_goes_with_all_its_sites)
{
	measure_for_two_seconds(30, 2);

	g_autofree bool *omitted = breakpoints_choose(breakpoints, 0.1);
	g_autofree char *unseen = plan_describe_omitted(breakpoints->plan, omitted);
	ck_assert_str_eq(unseen, "every call of f0, f1");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("overhead");
	TCase *tests = tcase_create("overhead");

	tcase_add_checked_fixture(tests, begin, end);
	tcase_add_test(tests, test_a_steady_load_is_known_within_two_seconds);
	tcase_add_loop_test(tests, test_a_guard_that_is_held_up_overstates_no_load, 0, 2);
	tcase_add_test(tests, test_the_costliest_breakpoint_goes_with_all_its_sites);
	suite_add_tcase(suite, tests);
	return suite;
}
