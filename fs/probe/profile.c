#include "fs/probe/profile.h"

#include <stdlib.h>

bool profile_read(const struct definition *definition, struct profile *profile)
{
	JOB(definition->tracer->tracefs);
	bool is_kernel = definition->plan->kind == PLAN_KERNEL;
	g_autoptr(GHashTable) ours = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *text = tracefs_read(definition->tracer->tracefs,
					     is_kernel ? "kprobe_profile" : "uprobe_profile", NULL);

	for (unsigned i = 0; i < definition->events->len; i++) {
		const struct kernel_event *event = definition->events->pdata[i];

		g_hash_table_add(ours, strchr(event->name, '/') + 1);
	}

	/* For each site "  EVENT  HITS  MISSES" in the kernel, and "  FILE EVENT  HITS" otherwise.
	 */
	*profile = (struct profile){0};
	for (char *line, *rest = text; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " ");
		if (!is_kernel)
			strsep(&line, " ");
		if (line && g_hash_table_contains(ours, strsep(&line, " ")) && line) {
			profile->hits += strtoull(line, &line, 10);
			profile->missed += strtoull(line, NULL, 10);
		}
	}
	return text;
}
