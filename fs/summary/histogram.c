/* Counts durations in buckets whose width grows with their value, and prints them as a chart. */
#include "fs/summary/histogram.h"

#include <inttypes.h>

#define PER_POWER (1U << HISTOGRAM_PRECISION)
#define BAR_WIDTH 40
#define ROWS 65

static unsigned bit_length(uint64_t number)
{
	return number ? 64 - __builtin_clzll(number) : 0;
}

static unsigned bucket_of(uint64_t number)
{
	unsigned shift = MAX(bit_length(number), HISTOGRAM_PRECISION + 1) - HISTOGRAM_PRECISION - 1;

	return shift * PER_POWER + (number >> shift);
}

static uint64_t bucket_middle(unsigned bucket)
{
	unsigned shift = MAX(bucket / PER_POWER, 1) - 1;

	return ((uint64_t)(bucket - shift * PER_POWER) << shift) + (UINT64_C(1) << shift) / 2;
}

void histogram_add(struct histogram *histogram, uint64_t nanoseconds)
{
	histogram->min = histogram->count ? MIN(histogram->min, nanoseconds) : nanoseconds;
	histogram->max = MAX(histogram->max, nanoseconds);
	histogram->sum += nanoseconds;
	histogram->count++;
	histogram->buckets[bucket_of(nanoseconds)]++;
}

static uint64_t percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	uint64_t seen = 0;
	unsigned bucket = 0;

	while ((seen += histogram->buckets[bucket]) < rank)
		bucket++;
	return CLAMP(bucket_middle(bucket), histogram->min, histogram->max);
}

/* Row N counts the numbers of N bits. */
static void draw_chart(const struct histogram *histogram, GString *text)
{
	uint64_t rows[ROWS] = {0};
	uint64_t tallest = 1;

	for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
		uint64_t *row = &rows[bit_length(bucket_middle(bucket))];

		*row += histogram->buckets[bucket];
		tallest = MAX(tallest, *row);
	}
	for (unsigned row = bit_length(histogram->min); row <= bit_length(histogram->max); row++) {
		uint64_t low = row ? UINT64_C(1) << (row - 1) : 0;
		g_autofree char *range =
			g_strdup_printf("[%" PRIu64 ", %" PRIu64 ")", low, MAX(2 * low, 1));
		g_autofree char *bar =
			g_strnfill((rows[row] * BAR_WIDTH + tallest - 1) / tallest, '@');

		g_string_append_printf(text, "%-26s %10" PRIu64 " |%-*s|\n", range, rows[row],
				       BAR_WIDTH, bar);
	}
}

void histogram_describe(const struct histogram *histogram, GString *text)
{
	g_string_append_printf(text, "count %" PRIu64 "\n", histogram->count);
	if (histogram->count) {
		g_string_append_printf(text,
				       "min %" PRIu64 "\np50 %" PRIu64 "\np90 %" PRIu64
				       "\np99 %" PRIu64 "\nmax %" PRIu64 "\nsum %" PRIu64 "\n",
				       histogram->min, percentile(histogram, 50),
				       percentile(histogram, 90), percentile(histogram, 99),
				       histogram->max, histogram->sum);
		draw_chart(histogram, text);
	} else {
		g_string_append(text, "min ?\np50 ?\np90 ?\np99 ?\nmax ?\nsum 0\n");
	}
	if (histogram->lost)
		g_string_append_printf(text, "# lost %" PRIu64 "\n", histogram->lost);
}
