#include "fs/summary/summary.h"

struct summary *summary_new(struct aggregation *aggregation)
{
	struct summary *summary = g_new0(struct summary, 1);

	summary->aggregation = aggregation_ref(aggregation);
	summary->revision = 1;
	summary->buffer = g_string_new(NULL);
	return summary;
}

void summary_free(struct summary *summary)
{
	summary_clear(summary, SUMMARY_ALL);
	summary_rows_clear(&summary->interval);
	aggregation_unref(summary->aggregation);
	g_string_free(summary->buffer, TRUE);
	g_free(summary);
}

const struct aggregation *summary_aggregation(const struct summary *summary)
{
	return summary->aggregation;
}

void summary_set_aggregation(struct summary *summary, struct aggregation *aggregation)
{
	G_GNUC_UNUSED owned(aggregation) former = summary->aggregation;

	summary->aggregation = aggregation_ref(aggregation);
	summary->revision++;
}

void summary_clear(struct summary *summary, enum summary_part parts)
{
	if (parts & SUMMARY_ROWS)
		summary_rows_clear(&summary->keyed);
	if (parts & SUMMARY_WHOLE)
		summary_rows_clear(&summary->whole);
	summary->revision++;
}

struct summary *summary_copy(const struct summary *summary, enum summary_part parts)
{
	struct summary *copy = summary_new(summary->aggregation);

	if (parts & SUMMARY_ROWS)
		copy->keyed = summary_rows_copy(&summary->keyed);
	if (parts & SUMMARY_WHOLE)
		copy->whole = summary_rows_copy(&summary->whole);
	return copy;
}

uint64_t summary_revision(const struct summary *summary)
{
	return summary->revision;
}

void summary_add_totals(struct summary *summary, struct row_key *key, const struct totals *totals)
{
	uint64_t dropped = !key && summary->aggregation->key_count ? totals->count : 0;

	summary_rows_add_totals(&summary->whole, NULL, totals);
	if (summary->aggregation->key_count)
		summary_rows_add_totals(&summary->keyed, key, totals);
	summary->keyed.dropped += dropped;
	if (summary->keeps_interval) {
		summary_rows_add_totals(&summary->interval, key, totals);
		summary->interval.dropped += dropped;
	}
	summary->revision++;
}

void summary_add_bucket(struct summary *summary, struct row_key *key, unsigned bucket,
			uint64_t count)
{
	summary_rows_add_bucket(&summary->whole, NULL, bucket, count);
	if (key)
		summary_rows_add_bucket(&summary->keyed, key, bucket, count);
}

static void add_value(struct summary *summary, struct row_key *key, const struct event *event)
{
	struct totals one = {.count = 1};

	if (aggregation_value(summary->aggregation, event, &one.sum)) {
		one.known = 1;
		one.min = one.max = one.sum;
		summary_add_bucket(summary, key, bucket_of(one.sum), 1);
	} else {
		one.sum = 0;
	}
	summary_add_totals(summary, key, &one);
}

static bool would_keep(const struct summary_rows *rows, const struct row_key *key)
{
	return !summary_rows_are_full(rows) && !summary_rows_find(rows, key);
}

void summary_add_event(struct summary *summary, const struct event *event)
{
	if (!summary->aggregation->key_count) {
		add_value(summary, NULL, event);
		return;
	}

	struct row_key sketch = row_key_sketch(summary->aggregation, event, summary->buffer);
	bool is_new = would_keep(&summary->keyed, &sketch) ||
		      (summary->keeps_interval && would_keep(&summary->interval, &sketch));
	owned(row_key) key = is_new ? row_key_new(summary->aggregation, event) : NULL;

	add_value(summary, key ?: &sketch, event);
}

void summary_add_lost(struct summary *summary, uint64_t lost)
{
	summary->keyed.lost += lost;
	summary->whole.lost += lost;
	summary->interval.lost += lost;
	summary->revision += lost != 0;
}

void summary_add_missed(struct summary *summary, uint64_t missed)
{
	summary->keyed.missed += missed;
	summary->whole.missed += missed;
	summary->interval.missed += missed;
	summary->revision += missed != 0;
}

void summary_keep_interval(struct summary *summary, bool on)
{
	summary_rows_clear(&summary->interval);
	summary->keeps_interval = on;
}

uint64_t summary_interval_events(const struct summary *summary)
{
	return summary->interval.all.totals.count + summary->interval.lost;
}
