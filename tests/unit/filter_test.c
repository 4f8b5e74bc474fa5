/* The filter language, and the share of it that the kernel is given. */
#include "fs/filter/filter_parse.h"
#include "tests/unit/sample.h"
#include "tests/unit/suite.h"

static const struct sample hit = {2000000, 77, "nginx", -5, UINT64_MAX, 0, 7, "/etc/passwd", 3};

static const struct {
	const char *text;
	bool passes;
	const char *kernel;
} meanings[] = {
	{"n == -5", true, "f0 == -5"},
	{" n<0\r\n\r\n", true, "f0 < 0"},
	{"u > 0x7fffffffffffffff", true, "f1 > 9223372036854775807"},
	{"n < 5000000000", true, NULL}, /* the kernel would cut the constant */
	{"n > -5.5", true, NULL},
	{"n == -EIO", true, "f0 == -5"},
	{"n > - eperm || n == EIO", false, "(f0 > -1) || (f0 == 5)"},
	{"text == EIO", false, "f4 == \"EIO\""},
	{"n & 2", true, "f0 & 2"},
	{"n", true, "f0 != 0"},
	{"p == NULL", true, "f2 == 0"},
	{"colour == BLUE", true, "f3 == 7"},
	{"colour ~ 'B*'", true, NULL},
	{"time >= 2MS AND time < 0.002001s", true, NULL},
	{"text ~ \"/etc/*\" && comm == nginx", true, "(f4 ~ \"/etc/*\") && (who == \"nginx\")"},
	{"text !~ \"*.conf\"", true, "!(f4 ~ \"*.conf\")"},
	{"text ~ \"9*\"", false, NULL},
	{"text == \"a\\\"b\"", false, NULL},
	{"!(text == \"x\")", true, NULL},
	{"m == 3", false, "f5 == 3 && f2 != 0"}, /* behind a null pointer */
	{"m != 3", false, "f5 != 3 && f2 != 0"},
	{"!(m == 3)", true, "!(f5 == 3) || f2 == 0"},
	{"n < u", true, NULL},
	{"n > 0 || time > 0", true, NULL},
	{"n > 0 && time > 0", false, "f0 > 0"},
	{"not (n > 0 or tid != 77)", true, "(!(f0 > 0)) && (!(common_pid != 77))"},
	{"n > 0 || cpu == 1\nu == 0", false, "((f0 > 0) || (CPU == 1)) && (f1 == 0)"},
	{"function == \"other\"", false, "common_pid < 0"},
	{"point == entry && probe == 5", true, NULL},
};

START_TEST(test_meanings)
{
	owned(event_source) source = sample_source(false);
	const struct plan *plan = source->layout->plan;
	struct journal journal;

	journal_init(&journal, 1 << 16, false);
	ck_assert(filter_parse(meanings[_i].text, plan, &source->filter, NULL));

	g_autofree char *kernel = sample_kernel_filter(source, 0);
	ck_assert_pstr_eq(kernel, meanings[_i].kernel);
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

START_TEST(test_the_kernel_never_drops_the_beginning_of_a_wanted_call)
{
	owned(event_source) source = sample_source(true);
	const struct plan *plan = source->layout->plan;

	ck_assert(filter_parse("n > 1 && colour == RED && tid == 3 && duration > 1us", plan,
			       &source->filter, NULL));

	g_autofree char *begin = sample_kernel_filter(source, 0);
	g_autofree char *end = sample_kernel_filter(source, 1);
	ck_assert_str_eq(begin, "common_pid == 3");
	ck_assert_str_eq(end, "(f1 == 0) && (common_pid == 3)");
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
	tcase_add_test(all, test_the_kernel_never_drops_the_beginning_of_a_wanted_call);
	suite_add_tcase(suite, all);
	return suite;
}
