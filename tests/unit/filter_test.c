/* The filter language, and the share of it that the kernel is given. */
#include "fs/filter/filter_parse.h"
#include "tests/unit/sample.h"
#include "tests/unit/suite.h"

static const struct sample hit = {2000000, 77, "nginx", -5, UINT64_MAX, 0, 7, "/etc/passwd", 3};

static const struct {
	const char *text;
	bool passes;
} meanings[] = {
	{"n == -5", true},
	{" n<0\r\n\r\n", true},
	{"u > 0x7fffffffffffffff", true},
	{"n < 5000000000", true},
	{"n > -5.5", true},
	{"n == -EIO", true},
	{"n > - eperm || n == EIO", false},
	{"text == EIO", false},
	{"n & 2", true},
	{"n", true},
	{"p == NULL", true},
	{"colour == BLUE", true},
	{"colour ~ 'B*'", true},
	{"time >= 2MS AND time < 0.002001s", true},
	{"text ~ \"/etc/*\" && comm == nginx", true},
	{"text !~ \"*.conf\"", true},
	{"text ~ \"9*\"", false},
	{"text == \"a\\\"b\"", false},
	{"!(text == \"x\")", true},
	{"m == 3", false}, /* behind a null pointer */
	{"m != 3", false},
	{"!(m == 3)", true},
	{"n < u", true},
	{"n > 0 || time > 0", true},
	{"n > 0 && time > 0", false},
	{"not (n > 0 or tid != 77)", true},
	{"n > 0 || cpu == 1\nu == 0", false},
	{"function == \"other\"", false},
	{"point == entry && probe == 5", true},
};

START_TEST(test_meanings)
{
	owned(event_source) source = sample_source(false);
	const struct plan *plan = source->layout->plan;
	struct journal journal;

	journal_init(&journal, 1 << 16, false);
	ck_assert(filter_parse(meanings[_i].text, plan, &source->filter, NULL));
	ck_assert_int_eq(sample_filter_share(source, 0), FILTER_IN_KERNEL);
	ck_assert_int_eq(sample_add(source, 0, &hit, &journal) != NULL, meanings[_i].passes);
	journal_destroy(&journal);
}
END_TEST

static const char *const mistakes[][2] = {
	{"n > 1 && cuont > 2",
	 "at column 10: there is no field cuont; the fields are n u p colour text m time"},
	{"n = 1", "at column 3: = is no operator; write =="},
	{"n >\n", "at column 4: a value is missing"},
	{"n > 1\n(u > 2", "at line 2, column 1: this ( is not closed"},
	{"time > 5 ms", "at column 10: unexpected text"},
	{"time > 5min", "at column 8: 5min is no 64-bit number"},
	{"u > 18446744073709551616", "at column 5: 18446744073709551616 is no 64-bit number"},
	{"colour == PINK",
	 "at column 11: PINK is not a value of this field; give a number or one of RED GREEN BLUE"},
	{"text == \"open", "at column 9: this string has no end"},
	{"text == \xe2\x80\x9cx\xe2\x80\x9d", "at column 9: unexpected character"},
	{"text > \"a\"", "at column 1: text has no order"},
	{"text == 5", "at column 9: this field is a string"},
	{"n == -ENOSUCH", "at column 6: no errno is called ENOSUCH"},
	{"n == -", "at column 6: a value is missing"},
	{"u < 0", "at column 1: this field is unsigned"},
	{"duration > 1", "at column 1: there is no field duration"},
};

START_TEST(test_mistakes_are_refused_with_their_place)
{
	owned(event_source) source = sample_source(false);
	g_autoptr(GError) error = NULL;

	ck_assert(!filter_parse(mistakes[_i][0], source->layout->plan, &source->filter, &error));
	ck_assert_int_eq(error->code, EINVAL);
	ck_assert_msg(g_str_has_prefix(error->message, mistakes[_i][1]), "%s", error->message);
}
END_TEST

START_TEST(test_deep_nesting_is_refused)
{
	owned(event_source) source = sample_source(false);
	g_autofree char *text = g_strnfill(1000000, '(');
	g_autoptr(GError) error = NULL;

	ck_assert(!filter_parse(text, source->layout->plan, &source->filter, &error));
	ck_assert_int_eq(error->code, E2BIG);
}
END_TEST

static const struct {
	const char *text;
	enum filter_share share;
} shares[] = {
	{"stack ~ \"*main*\"", FILTER_IN_DAEMON},
	{"n > 0 || stack == main", FILTER_IN_DAEMON},
	{"!(n > 0 && stack == main)", FILTER_IN_DAEMON},
	{"n > 0 && stack == main", FILTER_PARTLY_IN_KERNEL},
	{"!(n > 0 || stack == main)", FILTER_PARTLY_IN_KERNEL},
	{"function == other && stack == main", FILTER_IN_KERNEL},
	{"stack == main || function == work", FILTER_IN_KERNEL},
	{"text ~ \"*a[0-9]*b?*c\"", FILTER_IN_KERNEL},
	{"text ~ \"*[error*\"", FILTER_IN_KERNEL},
	{"text ~ \"a[[.b.]]\"", FILTER_PARTLY_IN_KERNEL},
	{"text !~ \"a[[.b.]]\"", FILTER_PARTLY_IN_KERNEL}, /* one that has faulted fails */
	{"text ~ \"*12345678901234567890123456789012345678901234567890123456*\"", FILTER_IN_KERNEL},
	{"text ~ \"*123456789012345678901234567890123456789012345678901234567*\"",
	 FILTER_PARTLY_IN_KERNEL},
};

START_TEST(test_what_a_program_cannot_decide_is_left_to_the_daemon)
{
	owned(event_source) source = sample_source(false);

	ck_assert(filter_parse(shares[_i].text, source->layout->plan, &source->filter, NULL));
	ck_assert_int_eq(sample_filter_share(source, 0), shares[_i].share);
}
END_TEST

START_TEST(test_the_kernel_judges_a_whole_call_at_its_end)
{
	owned(event_source) source = sample_source(true);
	const struct plan *plan = source->layout->plan;

	ck_assert(filter_parse("n > 1 && colour == RED && tid == 3 && duration > 1us", plan,
			       &source->filter, NULL));
	ck_assert_int_eq(sample_filter_share(source, 1), FILTER_IN_KERNEL);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("filter");
	TCase *all = tcase_create("filter");

	tcase_add_loop_test(all, test_meanings, 0, G_N_ELEMENTS(meanings));
	tcase_add_loop_test(all, test_mistakes_are_refused_with_their_place, 0,
			    G_N_ELEMENTS(mistakes));
	tcase_add_test(all, test_deep_nesting_is_refused);
	tcase_add_loop_test(all, test_what_a_program_cannot_decide_is_left_to_the_daemon, 0,
			    G_N_ELEMENTS(shares));
	tcase_add_test(all, test_the_kernel_judges_a_whole_call_at_its_end);
	suite_add_tcase(suite, all);
	return suite;
}
