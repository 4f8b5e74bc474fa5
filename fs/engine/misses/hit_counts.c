#include "fs/engine/misses/hit_counts.h"

#include <stdlib.h>

#define MOST_PASSES 10

/* An event's rows come in the order in which its probes were defined. */
struct event_rows {
	struct hit_counts *next;
	unsigned left;
};

/* A line is "  EVENT  HITS  MISSES". Returns false if it is one too many. */
static bool take_row(GHashTable *ours, char *line)
{
	line += strspn(line, " ");

	struct event_rows *rows = g_hash_table_lookup(ours, strsep(&line, " "));
	if (!rows || !line)
		return true;
	if (!rows->left)
		return false;
	rows->next->hits = strtoull(line, &line, 10);
	rows->next->missed = strtoull(line, NULL, 10);
	rows->next++;
	rows->left--;
	return true;
}

/* Returns whether it saw exactly one row for each probe. */
static bool read_rows(const struct dynamic_events *dynamic_events, struct hit_counts *counts)
{
	const GPtrArray *events = dynamic_events->events;
	g_autoptr(GHashTable) ours = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree struct event_rows *rows = g_new(struct event_rows, events->len);
	g_autofree char *text =
		tracefs_read(dynamic_events->engine->tracefs, "kprobe_profile", NULL);

	for (unsigned i = 0; i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];

		rows[i] = (struct event_rows){counts, event->defined->len};
		counts += event->defined->len;
		g_hash_table_insert(ours, strchr(event->name, '/') + 1, &rows[i]);
	}
	for (char *line, *rest = text; (line = strsep(&rest, "\n"));)
		if (!take_row(ours, line))
			return false;
	for (unsigned i = 0; i < events->len; i++)
		if (rows[i].left)
			return false;
	return true;
}

/*
 * The kernel gives the list a page at a time, and finds its place again by counting lines. If
 * somebody changes an earlier event meanwhile, it skips a row or repeats one.
 */
struct hit_counts *hit_counts_read(const struct dynamic_events *dynamic_events)
{
	BATCH(dynamic_events->engine->tracefs);
	unsigned probes = 0;

	for (unsigned i = 0; i < dynamic_events->events->len; i++)
		probes += ((struct kernel_event *)dynamic_events->events->pdata[i])->defined->len;

	g_autofree struct hit_counts *counts = g_new(struct hit_counts, probes);
	for (int pass = 0; pass < MOST_PASSES; pass++)
		if (read_rows(dynamic_events, counts))
			return g_steal_pointer(&counts);
	return NULL;
}
