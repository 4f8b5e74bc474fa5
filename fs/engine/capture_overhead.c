/* The part of engine.h that the overhead guard uses. */
#include "fs/engine/capture_parts.h"
#include "fs/engine/overhead/idle_hits.h"

int engine_idle_signal(const struct engine *engine)
{
	return engine->idle_bells;
}

struct capture *capture_of_start(const struct capture *capture)
{
	return capture->start;
}

unsigned *capture_first_sites(const struct capture *capture)
{
	const GPtrArray *events = capture->dynamic_events->events;
	unsigned *first = g_new(unsigned, capture->plan->sites->len);

	for (unsigned i = 0; i < capture->plan->sites->len; i++)
		first[i] = i;
	for (unsigned i = 0; i < events->len; i++) {
		const GPtrArray *probes = ((const struct kernel_event *)events->pdata[i])->probes;

		for (unsigned j = 0; j < probes->len; j++) {
			const GArray *sites =
				((const struct kernel_probe *)probes->pdata[j])->sites;

			for (unsigned k = 0; k < sites->len; k++)
				first[g_array_index(sites, unsigned, k)] =
					g_array_index(sites, unsigned, 0);
		}
	}
	return first;
}

uint64_t *capture_count_idle_hits(struct capture *capture)
{
	return idle_hits_read(capture->idle_hits);
}

uint64_t capture_idle_total(const struct capture *capture)
{
	return idle_hits_total(capture->idle_hits);
}

uint64_t capture_kprobe_cost(const struct capture *capture)
{
	return idle_hits_kprobe_cost(capture->idle_hits);
}
