#include "fs/summary/rows.h"

#define MOST_KEYS 65536
#define MOST_KEY_BYTES ((size_t)16 << 20)
#define MOST_BUCKETS (1 << 20)

static void row_free(struct summary_row *row)
{
	row_key_unref(row->key);
	distribution_clear(&row->distribution);
	g_free(row);
}

void summary_rows_clear(struct summary_rows *rows)
{
	g_clear_pointer(&rows->by_key, g_hash_table_unref);
	distribution_clear(&rows->all.distribution);
	*rows = (struct summary_rows){0};
}

static GHashTable *table_new(void)
{
	return g_hash_table_new_full((GHashFunc)row_key_hash, (GEqualFunc)row_key_equal, NULL,
				     (GDestroyNotify)row_free);
}

static void copy_row(gpointer key, gpointer original, gpointer table)
{
	struct summary_row *row = g_memdup2(original, sizeof(*row));

	row->distribution = distribution_copy(&row->distribution);
	g_hash_table_insert(table, row_key_ref(key), row);
}

struct summary_rows summary_rows_copy(const struct summary_rows *rows)
{
	struct summary_rows copy = *rows;

	copy.all.distribution = distribution_copy(&rows->all.distribution);
	if (rows->by_key) {
		copy.by_key = table_new();
		g_hash_table_foreach(rows->by_key, copy_row, copy.by_key);
	}
	return copy;
}

struct summary_row *summary_rows_find(const struct summary_rows *rows, const struct row_key *key)
{
	return rows->by_key ? g_hash_table_lookup(rows->by_key, key) : NULL;
}

bool summary_rows_are_full(const struct summary_rows *rows)
{
	return rows->by_key &&
	       (g_hash_table_size(rows->by_key) == MOST_KEYS || rows->key_bytes > MOST_KEY_BYTES);
}

/* NULL if there is no room. */
static struct summary_row *row_for(struct summary_rows *rows, struct row_key *key)
{
	struct summary_row *row = summary_rows_find(rows, key);

	if (row || summary_rows_are_full(rows))
		return row;
	if (!rows->by_key)
		rows->by_key = table_new();
	row = g_new0(struct summary_row, 1);
	row->key = row_key_ref(key);
	rows->key_bytes += key->size;
	g_hash_table_insert(rows->by_key, row->key, row);
	return row;
}

void summary_rows_add_totals(struct summary_rows *rows, struct row_key *key,
			     const struct totals *totals)
{
	totals_add(&rows->all.totals, totals);
	if (!key)
		return;

	struct summary_row *row = row_for(rows, key);
	if (row)
		totals_add(&row->totals, totals);
	else
		rows->dropped += totals->count;
	if (key->lacks_stack)
		rows->stackless += totals->count;
}

void summary_rows_add_bucket(struct summary_rows *rows, struct row_key *key, unsigned bucket,
			     uint64_t count)
{
	struct summary_row *row = key ? row_for(rows, key) : &rows->all;

	if (!row || row->distribution.is_given_up ||
	    !distribution_add(&row->distribution, bucket, count) || !key ||
	    ++rows->buckets <= MOST_BUCKETS)
		return;

	/* Without one of its values, the percentiles could be wrong. */
	rows->buckets -= row->distribution.length;
	rows->given_up++;
	distribution_clear(&row->distribution);
	row->distribution.is_given_up = true;
}

static int largest_count_first(const struct summary_row *a, const struct summary_row *b)
{
	if (a->totals.count != b->totals.count)
		return a->totals.count < b->totals.count ? 1 : -1;
	return strcmp(a->key->text, b->key->text);
}

static int largest_sum_first(const struct summary_row *a, const struct summary_row *b)
{
	if (a->totals.sum != b->totals.sum)
		return a->totals.sum < b->totals.sum ? 1 : -1;
	return largest_count_first(a, b);
}

GList *summary_rows_sorted(const struct summary_rows *rows, bool by_sum)
{
	return g_list_sort(rows->by_key ? g_hash_table_get_values(rows->by_key) : NULL,
			   (GCompareFunc)(by_sum ? largest_sum_first : largest_count_first));
}
