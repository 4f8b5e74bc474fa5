#include "fs/stream/handover.h"
#include "tests/unit/suite.h"

#define CUT 100

static struct site site;
static struct site_layout site_layout = {.site = &site};
static struct plan plan = {.kind = PLAN_KERNEL};
static struct event_layout event_layout = {.plan = &plan, .sites = &site_layout};
static struct event_source old = {.layout = &event_layout};
static struct event_source new = {.layout = &event_layout};
static struct handover *handover;

static void begin(void)
{
	site = (struct site){.function = "first"};
	plan.kind = PLAN_KERNEL;
	handover = handover_new(&new);
	handover->cut = CUT;
}

static void end(void)
{
	handover_free(handover);
}

static bool keeps(const struct event_source *source, uint32_t tid, uint64_t time)
{
	return handover_keeps(handover, source,
			      &(struct record){.kind = RECORD_HIT, .tid = tid, .time = time});
}

START_TEST(test_a_hit_across_the_cut_is_awaited_and_counts_once)
{
	ck_assert(!keeps(&new, 1, CUT - 1));
	handover->is_past_cut = true;
	ck_assert(keeps(&new, 2, CUT + 1));
	ck_assert(!keeps(&old, 2, CUT + 2));
	ck_assert(handover_has_stragglers(handover));
	ck_assert(keeps(&old, 1, CUT + 1000));
	ck_assert(!handover_has_stragglers(handover));
}
END_TEST

START_TEST(test_a_record_that_was_unfinished_at_the_cut_needs_no_second)
{
	handover->is_past_cut = true;
	ck_assert(keeps(&new, 1, CUT - 1));
	ck_assert(!handover_has_stragglers(handover));
	ck_assert(!keeps(&old, 1, CUT + 1));
}
END_TEST

START_TEST(test_a_hit_that_the_successor_came_too_late_for_counts)
{
	handover->is_past_cut = true;
	ck_assert(keeps(&old, 1, CUT + 1));
}
END_TEST

START_TEST(test_a_return_that_only_the_old_filter_passed_hides_no_later_one)
{
	site.on_return = true;
	ck_assert(keeps(&old, 1, CUT - 1));
	handover->is_past_cut = true;
	handover_give_up_stragglers(handover);
	ck_assert(!handover_has_stragglers(handover));
	ck_assert(keeps(&new, 1, CUT + 1000));
}
END_TEST

START_TEST(test_a_tracepoint_runs_the_old_program_first)
{
	plan.kind = PLAN_TRACEPOINT;
	ck_assert(keeps(&old, 1, CUT - 1));
	ck_assert(!keeps(&new, 1, CUT + 1));
	ck_assert(!keeps(&old, 1, CUT + 2));
	ck_assert(keeps(&new, 1, CUT + 3));
	ck_assert(!handover_has_stragglers(handover));
}
END_TEST

START_TEST(test_a_hit_that_ends_two_calls_gives_each_once)
{
	char *const functions[] = {"callee", "tail_caller"};

	for (int i = 0; i < 2; i++) {
		site.function = functions[i];
		ck_assert(keeps(&new, 1, CUT + i));
	}
	for (int i = 0; i < 2; i++) {
		site.function = functions[i];
		ck_assert(!keeps(&old, 1, CUT + 2 + i));
	}
}
END_TEST

START_TEST(test_a_hit_that_only_the_new_filter_passed_doubles_no_later_one)
{
	ck_assert(!keeps(&new, 1, CUT - 1));
	handover->is_past_cut = true;
	ck_assert(keeps(&new, 1, CUT + 1));
	ck_assert(!keeps(&old, 1, CUT + 2));
	ck_assert(!handover_has_stragglers(handover));
}
END_TEST

START_TEST(test_a_kernel_call_that_began_before_the_change_counts)
{
	struct record call = {
		.tid = 1, .time = CUT + 1, .duration = 10, .begin.block = (const uint8_t *)""};

	site.on_return = true;
	handover->start = CUT - 5;
	ck_assert(handover_keeps(handover, &old, &call));
	call.duration = 1;
	ck_assert(!handover_keeps(handover, &old, &call));
	ck_assert(handover_keeps(handover, &new, &call));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("handover");
	TCase *tests = tcase_create("handover");

	tcase_add_checked_fixture(tests, begin, end);
	tcase_add_test(tests, test_a_hit_across_the_cut_is_awaited_and_counts_once);
	tcase_add_test(tests, test_a_record_that_was_unfinished_at_the_cut_needs_no_second);
	tcase_add_test(tests, test_a_hit_that_the_successor_came_too_late_for_counts);
	tcase_add_test(tests, test_a_return_that_only_the_old_filter_passed_hides_no_later_one);
	tcase_add_test(tests, test_a_tracepoint_runs_the_old_program_first);
	tcase_add_test(tests, test_a_hit_that_ends_two_calls_gives_each_once);
	tcase_add_test(tests, test_a_hit_that_only_the_new_filter_passed_doubles_no_later_one);
	tcase_add_test(tests, test_a_kernel_call_that_began_before_the_change_counts);
	suite_add_tcase(suite, tests);
	return suite;
}
