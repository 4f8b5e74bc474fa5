#include "fs/stream/rate.h"

#include "fs/summary/summary_text.h"

#define SECOND UINT64_C(1000000000)

/* Rows that cover more or less than a second by this much come with a notice. */
#define TOLERANCE (SECOND / 10)

struct rate *rate_new(struct summary *summary, size_t history, struct closing closing)
{
	struct rate *rate = g_new(struct rate, 1);

	journal_init(&rate->journal, history, false);
	rate->began = closing.earliest;
	rate->due = closing.earliest + SECOND;
	summary_keep_interval(summary, true);
	return rate;
}

void rate_free(struct rate *rate, struct summary *summary)
{
	summary_keep_interval(summary, false);
	journal_destroy(&rate->journal);
	g_free(rate);
}

static bool is_near(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b) <= TOLERANCE;
}

void rate_end_second(struct rate *rate, struct summary *summary, struct closing closing)
{
	uint64_t length = closing.latest - rate->began;
	g_autoptr(GString) text = g_string_new(NULL);

	if (!is_near(length, SECOND))
		g_string_printf(text, "# notice the next rows cover %.3f seconds\n",
				(double)length / SECOND);

	size_t notice_size = text->len;
	summary_print_interval(summary, closing.latest, text);
	if (text->len > notice_size)
		view_add_lines(&rate->journal.views[ENCODING_TEXT], text,
			       summary_interval_events(summary));
	summary_keep_interval(summary, true);

	/* Small delays must not add up, and a long one is not made up for. */
	rate->began = closing.earliest;
	rate->due = (is_near(closing.latest, rate->due) ? rate->due : closing.earliest) + SECOND;
}
