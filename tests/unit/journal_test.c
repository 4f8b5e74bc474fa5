/* Seeded properties of the history and its readers. */
#include "fs/stream/reader.h"
#include "tests/unit/sample.h"
#include "tests/unit/suite.h"

#include <stdlib.h>

#define READERS 4

static void take(struct reader *reader, GString *text, size_t size)
{
	struct reading reading;

	reader_read(reader, text->len, size, UINT64_MAX, &reading);
	ck_assert_uint_le(reading.size, size);
	for (int i = 0; i < reading.count; i++)
		g_string_append_len(text, reading.pieces[i].iov_base,
				    (gssize)reading.pieces[i].iov_len);
}

/* Checks that every line is whole and that `n` counts up but for the announced gaps. */
static int account(const char *text, int next)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line && **line; line++) {
		g_autofree char *expected = g_strdup_printf(
			"0.000000000 1 cat 0 work/entry n=%d u=0 p=0x0 colour=RED text=? m=?",
			next);

		if (g_str_has_prefix(*line, "# lost "))
			next += (int)strtol(*line + strlen("# lost "), NULL, 10);
		else
			ck_assert_msg(next++ >= 0 && strcmp(*line, expected) == 0, "%s", *line);
	}
	return next;
}

START_TEST(test_events_and_losses_add_up_for_every_reader)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	owned(event_source) source = sample_source(false);
	struct reader readers[READERS];
	GString *texts[READERS];
	struct journal journal;
	int made = 0;

	journal_init(&journal, 4096 << _i % 4, false);
	for (int i = 0; i < READERS; i++) {
		reader_open(&readers[i], &journal.views[ENCODING_TEXT], true);
		texts[i] = g_string_new(NULL);
	}
	for (int round = 0; round < 300; round++) {
		int which = g_rand_int_range(random, 0, READERS);
		int lost = g_rand_int_range(random, -40, 5);

		for (int left = g_rand_int_range(random, 0, round % 50 ? 6 : 400); left; left--)
			sample_add(source, 0, &(struct sample){.n = made++}, &journal);
		if (lost > 0)
			journal_add_notice(&journal, EVENT_LOST, lost, 0);
		made += MAX(lost, 0);
		journal_publish(&journal);
		if (round % 97 == 0)
			journal_clear(&journal, round % 2);
		take(&readers[which], texts[which], g_rand_int_range(random, 1, 8 << 3 * which));
		if (which == 1 && texts[1]->len && !readers[1].unsent.length &&
		    readers[1].rewinds == journal.views[ENCODING_TEXT].rewinds) {
			/* as a log shipper that restarts */
			reader_close(&readers[1]);
			reader_open(&readers[1], &journal.views[ENCODING_TEXT], true);
			take(&readers[1], texts[1], 1);
		}
		if (which == 2 &&
		    readers[2].steady_from < texts[2]->len) /* as the shell's `read` */
			g_string_truncate(texts[2], texts[2]->len - 1);
		ck_assert_uint_le(journal.views[ENCODING_TEXT].lines.held,
				  journal.events.limit + 8192);
	}
	for (int i = 0; i < READERS; i++) {
		do
			take(&readers[i], texts[i], 1000);
		while (reader_backlog(&readers[i]));
		ck_assert_int_eq(account(texts[i]->str, 0), made);
		reader_close(&readers[i]);
		g_string_free(texts[i], TRUE);
	}
	journal_destroy(&journal);
}
END_TEST

START_TEST(test_a_late_reader_is_told_what_it_missed_since_the_clearing)
{
	owned(event_source) source = sample_source(false);
	struct journal journal;

	journal_init(&journal, 8192, false);
	for (int n = 0; n < 1500; n++) {
		if (n == 500)
			journal_clear(&journal, true);
		sample_add(source, 0, &(struct sample){.n = n}, &journal);
	}

	g_autofree char *text = sample_read(&journal, ENCODING_TEXT);
	g_autofree char *json = sample_read(&journal, ENCODING_JSON);
	ck_assert(g_str_has_prefix(text, "# lost "));
	ck_assert(g_str_has_prefix(json, "{\"lost\":"));
	ck_assert_int_eq(account(text, 500), 1500);
	journal_destroy(&journal);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("journal");
	TCase *all = tcase_create("journal");

	tcase_add_loop_test(all, test_events_and_losses_add_up_for_every_reader, 0, 24);
	tcase_add_test(all, test_a_late_reader_is_told_what_it_missed_since_the_clearing);
	suite_add_tcase(suite, all);
	return suite;
}
