#include "fs/engine/attach/hit_counts.h"

#include <stdlib.h>

#define MOST_PASSES 10

/* An event's rows come in the order in which its sites were added. */
struct event_rows {
	const GArray *sites;
	unsigned seen;
};

/* Returns whether it saw a row for each site. */
static bool read_rows(const struct dynamic_events *dynamic_events, struct hit_counts *hit_counts,
		      uint64_t *site_hits)
{
	bool is_kernel = dynamic_events->plan->kind == PLAN_KERNEL;
	g_autoptr(GHashTable) ours = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree struct event_rows *rows = g_new0(struct event_rows, dynamic_events->events->len);
	g_autofree char *text = tracefs_read(dynamic_events->engine->tracefs,
					     is_kernel ? "kprobe_profile" : "uprobe_profile", NULL);
	unsigned unseen = 0;

	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		rows[i].sites = event->sites;
		unseen += event->sites->len;
		g_hash_table_insert(ours, strchr(event->name, '/') + 1, &rows[i]);
	}

	/* For each site "  EVENT  HITS  MISSES" in the kernel, and "  FILE EVENT  HITS" otherwise.
	 */
	*hit_counts = (struct hit_counts){0};
	for (char *line, *rest = text; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " ");
		if (!is_kernel)
			strsep(&line, " ");

		struct event_rows *own =
			line ? g_hash_table_lookup(ours, strsep(&line, " ")) : NULL;
		if (!own || !line)
			continue;

		uint64_t hits = strtoull(line, &line, 10);
		hit_counts->hits += hits;
		hit_counts->missed += strtoull(line, NULL, 10);
		if (own->seen == own->sites->len)
			continue;
		if (site_hits)
			site_hits[g_array_index(own->sites, unsigned, own->seen)] = hits;
		own->seen++;
		unseen--;
	}
	return text && !unseen;
}

/*
 * The kernel gives the list a page at a time, and finds its place again by counting lines. If
 * somebody deletes an earlier event meanwhile, it skips a row.
 */
static bool read_all_rows(const struct dynamic_events *dynamic_events,
			  struct hit_counts *hit_counts, uint64_t *site_hits)
{
	BATCH(dynamic_events->engine->tracefs);

	for (int pass = 0; pass < MOST_PASSES; pass++)
		if (read_rows(dynamic_events, hit_counts, site_hits))
			return true;
	return false;
}

bool hit_counts_read(const struct dynamic_events *dynamic_events, struct hit_counts *hit_counts)
{
	return read_all_rows(dynamic_events, hit_counts, NULL);
}

uint64_t *hit_counts_read_sites(const struct dynamic_events *dynamic_events)
{
	uint64_t *hits = g_new0(uint64_t, dynamic_events->plan->sites->len);

	if (!read_all_rows(dynamic_events, &(struct hit_counts){0}, hits))
		memset(hits, 0, dynamic_events->plan->sites->len * sizeof(*hits));
	return hits;
}
