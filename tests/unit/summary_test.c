/* Sums, distributions and rows, and the text of the files that show them. */
#include "fs/summary/summary_text.h"
#include "tests/unit/sample.h"
#include "tests/unit/suite.h"

#include <inttypes.h>
#include <stdlib.h>

#define HEADING "# count sum min p50 p90 p99 max key\n"

static struct event_source *source;
static struct journal journal;
static struct summary *summary;
static GString *text;

static void set_up(void)
{
	source = sample_source(false);
	journal_init(&journal, 1 << 16, false);
	text = g_string_new(NULL);
}

static void tear_down(void)
{
	g_clear_pointer(&summary, summary_free);
	journal_destroy(&journal);
	sample_source_free(source);
	g_string_free(text, TRUE);
}

static void start(const char *by, const char *value)
{
	owned(aggregation) aggregation = aggregation_parse(by, value, source->layout->plan, NULL);

	ck_assert_ptr_nonnull(aggregation);
	summary = summary_new(aggregation);
}

#define ADD(...)                                                                                   \
	summary_add_event(summary, sample_add(source, 0, &(struct sample){__VA_ARGS__}, &journal))

static const char *printed(void (*print)(const struct summary *summary, GString *text))
{
	print(summary, g_string_truncate(text, 0));
	return text->str;
}

static int64_t figure(const char *key)
{
	return g_ascii_strtoll(strstr(text->str, key) + strlen(key), NULL, 10);
}

START_TEST(test_a_bucket_is_within_one_percent_of_its_values)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 100000; i++) {
		uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
		uint64_t magnitude = bits >> g_rand_int_range(random, 0, 64);
		__int128 value = i % 2 ? -(__int128)magnitude : (__int128)magnitude;
		__int128 error = bucket_middle(bucket_of(value)) - value;

		ck_assert(ABS(error) * 100 <= magnitude && bucket_of(value) < BUCKETS);
	}
	for (unsigned bucket = 1; bucket < BUCKETS; bucket++)
		ck_assert(bucket_of(bucket_middle(bucket)) == bucket &&
			  (bucket == 1 || bucket_middle(bucket - 1) < bucket_middle(bucket)));
}
END_TEST

START_TEST(test_percentiles_are_within_one_percent)
{
	uint64_t unit = UINT64_C(1) << (_i * 9);

	start("", "u");
	for (uint64_t i = 1; i <= 1000; i++)
		ADD(.u = (i * 617 % 1000 + 1) * unit);
	printed(summary_print_histogram);
	ck_assert_int_eq(figure("count "), 1000);
	ck_assert_int_eq(figure("min "), unit);
	ck_assert_int_eq(figure("max "), 1000 * unit);
	ck_assert_double_eq_tol((double)figure("p50 ") / unit, 500, 5);
	ck_assert_double_eq_tol((double)figure("p90 ") / unit, 900, 9);
	ck_assert_double_eq_tol((double)figure("p99 ") / unit, 990, 9.9);

	g_autofree char *row =
		g_strdup_printf("[%" PRIu64 ", %" PRIu64 ")", 256 * unit, 512 * unit);
	ck_assert_int_eq(figure(row), 256);
}
END_TEST

START_TEST(test_negative_values_count)
{
	start("", "n");
	ADD(.n = -3);
	ADD(.n = -2);
	ADD(.n = 1);
	ck_assert_str_eq(
		printed(summary_print_histogram),
		"count 3\nmin -3\np50 -2\np90 1\np99 1\nmax 1\nsum -4\n"
		"[-3, -1)                            2 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@|\n"
		"[-1, 0)                             0 |                                        |\n"
		"[0, 1)                              0 |                                        |\n"
		"[1, 2)                              1 |@@@@@@@@@@@@@@@@@@@@                    "
		"|\n");
	ck_assert_str_eq(printed(summary_print_top), "-4\n");
	ck_assert_str_eq(printed(summary_print_table), HEADING "3 -4 -3 -2 1 1 1\n");
	ck_assert_str_eq(printed(summary_print_json),
			 "{\"key\":{},\"count\":3,\"sum\":-4,\"min\":-3,\"p50\":-2,\"p90\":1,"
			 "\"p99\":1,\"max\":1,\"buckets\":[{\"min\":-3,\"max\":-2,\"count\":2},"
			 "{\"min\":1,\"max\":1,\"count\":1}]}\n");
}
END_TEST

START_TEST(test_a_sum_does_not_overflow)
{
	start("", "u");
	for (int i = 0; i < 3; i++)
		ADD(.u = UINT64_MAX);
	ck_assert_str_eq(printed(summary_print_top), "55340232221128654845\n");
	ck_assert_ptr_nonnull(strstr(printed(summary_print_histogram),
				     "\n[9223372036854775808, 18446744073709551616) "));
}
END_TEST

START_TEST(test_rows_go_by_their_sums_and_say_what_is_unknown)
{
	start("comm text", "m");
	for (int i = 0; i < 3; i++)
		ADD(.comm = "my dd", .p = 1, .text = "a\"b", .m = 12);
	ADD(.comm = "cp", .p = 1, .text = "big", .m = 100);
	ADD(.comm = "cp");
	summary_add_lost(summary, 5);
	ck_assert_str_eq(printed(summary_print_top),
			 "100 cp \"big\"\n36 my%20dd \"a\\\"b\"\n0 cp ?\n"
			 "# lost 5 events\n# unknown 1\n");
	ck_assert_str_eq(printed(summary_print_table),
			 HEADING "1 100 100 100 100 100 100 cp \"big\"\n"
				 "3 36 12 12 12 12 12 my%20dd \"a\\\"b\"\n"
				 "1 0 ? ? ? ? ? cp ?\n# lost 5\n# unknown 1\n");
	ck_assert(g_str_has_suffix(
		printed(summary_print_json),
		"\n{\"key\":{\"comm\":\"my "
		"dd\",\"text\":\"a\\\"b\"},\"count\":3,\"sum\":36,\"min\":12,"
		"\"p50\":12,\"p90\":12,\"p99\":12,\"max\":12,"
		"\"buckets\":[{\"min\":8,\"max\":15,\"count\":3}]}\n"
		"{\"key\":{\"comm\":\"cp\",\"text\":null},\"count\":1,\"sum\":0,\"min\":null,"
		"\"p50\":null,\"p90\":null,\"p99\":null,\"max\":null,\"buckets\":[]}\n"
		"{\"lost\":5}\n{\"unknown\":1}\n"));
}
END_TEST

START_TEST(test_an_interval_has_only_its_own_events)
{
	start("n", "");
	ADD(.n = 1);
	summary_keep_interval(summary, true);
	ADD(.n = 1);
	ADD(.n = 2);
	ADD(.n = 2);
	summary_print_interval(summary, 7000000042, text);
	ck_assert_str_eq(text->str, "7.000000042 2 2\n7.000000042 1 1\n");
	ck_assert_str_eq(printed(summary_print_table),
			 HEADING "2 ? ? ? ? ? ? 1\n2 ? ? ? ? ? ? 2\n");
}
END_TEST

START_TEST(test_top_says_when_it_drops_keys)
{
	start(" n,\tCOMM\r\n", "");
	for (int n = 0; n < 65536 + 12; n++)
		ADD(.n = n % 65546);
	printed(summary_print_top);
	ck_assert(g_str_has_prefix(text->str, "2 0 cat\n2 1 cat\n1 10 cat\n"));
	ck_assert(
		g_str_has_suffix(text->str, "\n# dropped 10 events: the table of keys is full\n"));
}
END_TEST

START_TEST(test_a_key_without_room_for_its_buckets_keeps_its_totals)
{
	const struct totals totals = {4096, 4096, 77, 0, (__int128)1 << 64};

	start("n", "u");
	for (int n = 0; n <= 256; n++) {
		const struct event *event =
			sample_add(source, 0, &(struct sample){.n = n}, &journal);
		owned(row_key) key = row_key_new(summary->aggregation, event);

		summary_add_totals(summary, key, &totals);
		for (unsigned i = 0; i < 4096; i++)
			summary_add_bucket(summary, key, BUCKET_OF_ZERO - 2048 + i, 1);
	}
	printed(summary_print_table);
	ck_assert_ptr_nonnull(strstr(text->str, "\n4096 77 0 ? ? ? 18446744073709551616 256\n"));
	ck_assert(g_str_has_suffix(
		text->str, "\n# 1 keys have no percentiles: the table of buckets is full\n"));
}
END_TEST

static const struct {
	const char *value;
	const char *words;
} bad_values[] = {
	{"text", "text is text, and value takes a whole number; name one of: n u p colour m"},
	{"comm", "comm is text"},
	{"n u", "u is a second"},
	{"size", "there is no field size; the fields are n u p colour text m"},
	{"duration", "there is no field duration"},
};

START_TEST(test_a_bad_value_is_refused)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(
		aggregation_parse("", bad_values[_i].value, source->layout->plan, &error));
	ck_assert_int_eq(error->code, EINVAL);
	ck_assert_msg(strstr(error->message, bad_values[_i].words), "%s", error->message);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("summary");
	TCase *all = tcase_create("summary");

	tcase_add_checked_fixture(all, set_up, tear_down);
	tcase_add_test(all, test_a_bucket_is_within_one_percent_of_its_values);
	tcase_add_loop_test(all, test_percentiles_are_within_one_percent, 0, 6);
	tcase_add_test(all, test_negative_values_count);
	tcase_add_test(all, test_a_sum_does_not_overflow);
	tcase_add_test(all, test_rows_go_by_their_sums_and_say_what_is_unknown);
	tcase_add_test(all, test_an_interval_has_only_its_own_events);
	tcase_add_test(all, test_top_says_when_it_drops_keys);
	tcase_add_test(all, test_a_key_without_room_for_its_buckets_keeps_its_totals);
	tcase_add_loop_test(all, test_a_bad_value_is_refused, 0, G_N_ELEMENTS(bad_values));
	suite_add_tcase(suite, all);
	return suite;
}
