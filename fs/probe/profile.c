#include "fs/probe/profile.h"

#include <stdlib.h>

/* An event's rows come in the order in which its sites were added. */
struct rows {
	const GArray *sites;
	unsigned seen;
};

static bool read_rows(const struct definition *definition, struct profile *profile,
		      uint64_t *site_hits)
{
	JOB(definition->tracer->tracefs);
	bool is_kernel = definition->plan->kind == PLAN_KERNEL;
	g_autoptr(GHashTable) ours = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree struct rows *rows = g_new0(struct rows, definition->events->len);
	g_autofree char *text = tracefs_read(definition->tracer->tracefs,
					     is_kernel ? "kprobe_profile" : "uprobe_profile", NULL);

	for (unsigned i = 0; i < definition->events->len; i++) {
		const struct kernel_event *event = definition->events->pdata[i];

		rows[i].sites = event->sites;
		g_hash_table_insert(ours, strchr(event->name, '/') + 1, &rows[i]);
	}

	/* For each site "  EVENT  HITS  MISSES" in the kernel, and "  FILE EVENT  HITS" otherwise.
	 */
	*profile = (struct profile){0};
	for (char *line, *rest = text; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " ");
		if (!is_kernel)
			strsep(&line, " ");

		struct rows *own = line ? g_hash_table_lookup(ours, strsep(&line, " ")) : NULL;
		if (!own || !line)
			continue;

		uint64_t hits = strtoull(line, &line, 10);
		profile->hits += hits;
		profile->missed += strtoull(line, NULL, 10);
		if (site_hits && own->seen < own->sites->len)
			site_hits[g_array_index(own->sites, unsigned, own->seen++)] = hits;
	}
	return text;
}

bool profile_read(const struct definition *definition, struct profile *profile)
{
	return read_rows(definition, profile, NULL);
}

uint64_t *profile_read_sites(const struct definition *definition)
{
	uint64_t *hits = g_new0(uint64_t, definition->plan->sites->len);

	read_rows(definition, &(struct profile){0}, hits);
	return hits;
}
