/*
 * A table with a row for each key, in bounded memory. A key that finds no room never gets a row
 * later, so each row is exact. Start it zeroed.
 */
#pragma once

#include "fs/summary/distribution.h"
#include "fs/summary/row_key.h"

struct summary_row {
	struct row_key *key; /* NULL in the row of all events */
	struct totals totals;
	struct distribution distribution;
};

struct summary_rows {
	GHashTable *by_key; /* struct summary_row; NULL while there is none */
	struct summary_row all;
	size_t key_bytes;
	unsigned buckets;  /* in the distributions of the keys */
	unsigned given_up; /* of those distributions */

	/* Events, but for the last. */
	uint64_t dropped;
	uint64_t stackless;
	uint64_t lost;
	uint64_t missed;
};

void summary_rows_clear(struct summary_rows *rows);
struct summary_rows summary_rows_copy(const struct summary_rows *rows);

/* NULL if it has none. The key may be a sketch. */
struct summary_row *summary_rows_find(const struct summary_rows *rows, const struct row_key *key);
bool summary_rows_are_full(const struct summary_rows *rows);

/* A key gets its row here. It may be a sketch if it has one already, or the table is full. */
void summary_rows_add_totals(struct summary_rows *rows, struct row_key *key,
			     const struct totals *totals);
void summary_rows_add_bucket(struct summary_rows *rows, struct row_key *key, unsigned bucket,
			     uint64_t count);

/* Its struct summary_row, largest first: by their sums, or else by their counts. */
GList *summary_rows_sorted(const struct summary_rows *rows, bool by_sum);
