/*
 * One probe's summaries, in bounded memory: a row for each key, the distribution of all values, and
 * the rows of the current second. It takes single events, and what the kernel has counted. Every
 * count shown is exact, and what did not fit is counted.
 */
#pragma once

#include "fs/summary/rows.h"

/* Only fs/summary looks inside. */
struct summary {
	struct aggregation *aggregation;
	struct summary_rows keyed;
	struct summary_rows whole; /* only its `all` is used */
	struct summary_rows interval;
	bool keeps_interval;
	uint64_t revision;
	GString *buffer; /* for a key's sketch */
};

/* Takes a reference. */
struct summary *summary_new(struct aggregation *aggregation);
void summary_free(struct summary *summary);
DEFINE_OWNED(summary, summary_free)

const struct aggregation *summary_aggregation(const struct summary *summary);

enum summary_part {
	SUMMARY_ROWS = 1,  /* of the keys */
	SUMMARY_WHOLE = 2, /* `hist`, and the one row of an empty `by` */
	SUMMARY_ALL = SUMMARY_ROWS | SUMMARY_WHOLE,
};

/* Goes on under another aggregation. Clear the parts that it gives another meaning. */
void summary_set_aggregation(struct summary *summary, struct aggregation *aggregation);

/* The rows of the current second stay. */
void summary_clear(struct summary *summary, enum summary_part parts);

/* Only to be printed, which another thread may do. */
struct summary *summary_copy(const struct summary *summary, enum summary_part parts);

/* It is never 0, and stays the same only while the texts do. */
uint64_t summary_revision(const struct summary *summary);

void summary_add_event(struct summary *summary, const struct event *event);

/*
 * `key` is NULL if `by` is empty, or there was no room for it. Each known value of the totals
 * belongs in some bucket too.
 */
void summary_add_totals(struct summary *summary, struct row_key *key, const struct totals *totals);
void summary_add_bucket(struct summary *summary, struct row_key *key, unsigned bucket,
			uint64_t count);

/* Events that it should have had, and hits that the kernel could not handle. */
void summary_add_lost(struct summary *summary, uint64_t lost);
void summary_add_missed(struct summary *summary, uint64_t missed);

/* While this is on, it also keeps the rows for `rate`. Each call starts those again. */
void summary_keep_interval(struct summary *summary, bool on);
uint64_t summary_interval_events(const struct summary *summary);
