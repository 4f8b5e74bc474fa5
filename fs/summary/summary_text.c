#include "fs/summary/summary_text.h"

#include <inttypes.h>

#define BILLION 1000000000
#define BAR_WIDTH 40

#define FULL_TABLE "the table of keys is full"
#define NO_STACK " events had no stack: write kernel, user or both to stack"
#define NO_PERCENTILES " keys have no percentiles: the table of buckets is full"

/* The figures that follow a row's count and sum. */
static const struct statistic {
	const char *name;
	unsigned percent;
} statistics[] = {{"min", 0}, {"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}};

/* printf has no conversion for 128 bits. */
static void append_number(GString *text, __int128 number)
{
	__int128 magnitude = ABS(number);
	char digits[48];
	char *first = digits + sizeof(digits);

	do
		*--first = (char)('0' + magnitude % 10);
	while (magnitude /= 10);
	if (number < 0)
		*--first = '-';
	g_string_append_len(text, first, digits + sizeof(digits) - first);
}

static void append_statistic(GString *text, const struct summary_row *row,
			     const struct statistic *statistic, const char *unknown)
{
	const struct totals *totals = &row->totals;
	unsigned percent = statistic->percent;

	if (totals->known && (percent == 0 || percent == 100))
		append_number(text, percent ? totals->max : totals->min);
	else if (totals->known && row->distribution.length)
		append_number(text, distribution_percentile(&row->distribution, totals, percent));
	else
		g_string_append(text, unknown);
}

static void append_sum(GString *text, const struct summary *summary, const struct summary_row *row,
		       const char *unknown)
{
	if (summary->aggregation->value_name)
		append_number(text, row->totals.sum);
	else
		g_string_append(text, unknown);
}

static uint64_t unknown_values(const struct summary *summary, const struct summary_rows *rows)
{
	return summary->aggregation->value_name ? rows->all.totals.count - rows->all.totals.known
						: 0;
}

/* Nothing for a count of 0. */
static void append_count(GString *text, const char *before, uint64_t count, const char *after)
{
	if (count)
		g_string_append_printf(text, "%s%" PRIu64 "%s\n", before, count, after);
}

/* In `top` they end in a word, so that a flame graph does not take one for a row. */
static void append_notices(GString *text, const struct summary *summary,
			   const struct summary_rows *rows, bool is_top)
{
	append_count(text, "# dropped ", rows->dropped, " events: " FULL_TABLE);
	append_count(text, "# lost ", rows->lost, is_top ? " events" : "");
	append_count(text, "# missed ", rows->missed, is_top ? " hits" : "");
	append_count(text, "# ", rows->stackless, NO_STACK);
	append_count(text, "# ", is_top ? 0 : rows->given_up, NO_PERCENTILES);
	append_count(text, "# unknown ", unknown_values(summary, rows),
		     is_top && summary->aggregation->is_folded ? " values" : "");
}

static const struct summary_rows *shown_rows(const struct summary *summary)
{
	return summary->aggregation->key_count ? &summary->keyed : &summary->whole;
}

static GList *list_rows(const struct summary *summary, const struct summary_rows *rows, bool by_sum)
{
	return summary->aggregation->key_count ? summary_rows_sorted(rows, by_sum)
					       : g_list_append(NULL, (gpointer)&rows->all);
}

static void append_top(GString *text, const struct summary *summary,
		       const struct summary_rows *rows, const char *before)
{
	const struct aggregation *aggregation = summary->aggregation;
	g_autoptr(GList) list = list_rows(summary, rows, aggregation->is_summed);

	for (const GList *link = list; link; link = link->next) {
		const struct summary_row *row = link->data;

		g_string_append(text, before);
		if (aggregation->is_folded)
			g_string_append_printf(text, "%s ", row->key->text);
		append_number(text, aggregation->is_summed ? row->totals.sum : row->totals.count);
		if (row->key && !aggregation->is_folded)
			g_string_append_printf(text, " %s", row->key->text);
		g_string_append_c(text, '\n');
	}
	append_notices(text, summary, rows, true);
}

void summary_print_top(const struct summary *summary, GString *text)
{
	if (summary->aggregation->key_count || summary->aggregation->is_summed)
		append_top(text, summary, shown_rows(summary), "");
}

void summary_print_interval(const struct summary *summary, uint64_t time, GString *text)
{
	g_autofree char *stamp =
		g_strdup_printf("%" PRIu64 ".%09" PRIu64 " ", time / BILLION, time % BILLION);

	append_top(text, summary, &summary->interval, stamp);
}

static void append_chart(GString *text, const struct distribution *distribution)
{
	g_autoptr(GArray) powers = distribution_powers(distribution);
	g_autoptr(GString) label = g_string_new(NULL);
	uint64_t tallest = 1;

	for (unsigned i = 0; i < powers->len; i++)
		tallest = MAX(tallest, g_array_index(powers, struct power_range, i).count);
	for (unsigned i = 0; i < powers->len; i++) {
		const struct power_range *range = &g_array_index(powers, struct power_range, i);
		g_autofree char *bar =
			g_strnfill((range->count * BAR_WIDTH + tallest - 1) / tallest, '@');

		append_number(g_string_assign(label, "["), range->min);
		append_number(g_string_append(label, ", "), range->max + 1);
		g_string_append_c(label, ')');
		g_string_append_printf(text, "%-26s %10" PRIu64 " |%-*s|\n", label->str,
				       range->count, BAR_WIDTH, bar);
	}
}

void summary_print_histogram(const struct summary *summary, GString *text)
{
	const struct summary_row *row = &summary->whole.all;

	g_string_append_printf(text, "count %" PRIu64, row->totals.count);
	for (unsigned i = 0; i < G_N_ELEMENTS(statistics); i++) {
		g_string_append_printf(text, "\n%s ", statistics[i].name);
		append_statistic(text, row, &statistics[i], "?");
	}
	append_sum(g_string_append(text, "\nsum "), summary, row, "?");
	g_string_append_c(text, '\n');
	append_chart(text, &row->distribution);
	append_notices(text, summary, &summary->whole, false);
}

void summary_print_table(const struct summary *summary, GString *text)
{
	g_autoptr(GList) list = list_rows(summary, shown_rows(summary), true);

	g_string_append(text, "# count sum min p50 p90 p99 max key\n");
	for (const GList *link = list; link; link = link->next) {
		const struct summary_row *row = link->data;

		g_string_append_printf(text, "%" PRIu64 " ", row->totals.count);
		append_sum(text, summary, row, "?");
		for (unsigned i = 0; i < G_N_ELEMENTS(statistics); i++)
			append_statistic(g_string_append_c(text, ' '), row, &statistics[i], "?");
		if (row->key)
			g_string_append_printf(text, " %s", row->key->text);
		g_string_append_c(text, '\n');
	}
	append_notices(text, summary, shown_rows(summary), false);
}

static void append_json_buckets(GString *text, const struct distribution *distribution)
{
	g_autoptr(GArray) powers = distribution_powers(distribution);

	g_string_append(text, distribution->is_given_up ? "null" : "[");
	for (unsigned i = 0; i < powers->len; i++) {
		const struct power_range *range = &g_array_index(powers, struct power_range, i);

		if (!range->count)
			continue;
		append_number(g_string_append(text, i ? ",{\"min\":" : "{\"min\":"), range->min);
		append_number(g_string_append(text, ",\"max\":"), range->max);
		g_string_append_printf(text, ",\"count\":%" PRIu64 "}", range->count);
	}
	g_string_append(text, distribution->is_given_up ? "" : "]");
}

static void append_json_row(GString *text, const struct summary *summary,
			    const struct summary_row *row)
{
	g_string_append_printf(text, "{\"key\":%s,\"count\":%" PRIu64 ",\"sum\":",
			       row->key ? row->key->json : "{}", row->totals.count);
	append_sum(text, summary, row, "null");
	for (unsigned i = 0; i < G_N_ELEMENTS(statistics); i++) {
		g_string_append_printf(text, ",\"%s\":", statistics[i].name);
		append_statistic(text, row, &statistics[i], "null");
	}
	append_json_buckets(g_string_append(text, ",\"buckets\":"), &row->distribution);
	g_string_append(text, "}\n");
}

void summary_print_json(const struct summary *summary, GString *text)
{
	const struct summary_rows *rows = shown_rows(summary);
	g_autoptr(GList) list = list_rows(summary, rows, true);

	for (const GList *link = list; link; link = link->next)
		append_json_row(text, summary, link->data);
	append_count(text, "{\"dropped\":", rows->dropped, "}");
	append_count(text, "{\"lost\":", rows->lost, "}");
	append_count(text, "{\"missed\":", rows->missed, "}");
	append_count(text, "{\"notice\":\"", rows->stackless, NO_STACK "\"}");
	append_count(text, "{\"notice\":\"", rows->given_up, NO_PERCENTILES "\"}");
	append_count(text, "{\"unknown\":", unknown_values(summary, rows), "}");
}
