#include "fs/engine/attach/links.h"

#include "fs/engine/attach/perf_events.h"
#include "fs/engine/attach/threads.h"

#include <sched.h>

#define MOST_TRIES 3 /* to find a CPU that does not go offline meanwhile */

struct links {
	struct perf_events *perf_events;
	struct scope_threads *threads; /* NULL unless they confine the breakpoints */
};

/*
 * A perf event for all processes has to name a CPU that is online. Its breakpoints and its program
 * belong to no CPU, and stay when that one goes offline.
 */
static bool link_everywhere(struct links *links, const struct kernel_event *event, GError **error)
{
	struct perf_event_attr attributes = perf_event_disabled(event->id);
	int descriptor;
	int tries = 0;

	do
		descriptor = perf_events_add(links->perf_events, &attributes, -1, sched_getcpu());
	while (descriptor < 0 && errno == ENODEV && ++tries < MOST_TRIES);
	if (descriptor < 0)
		return refuse_from_kernel(error, errno, "open a perf event for %s", event->name);
	return perf_events_run(links->perf_events, descriptor, event, error);
}

static bool open_events(struct links *links, const struct dynamic_events *dynamic_events,
			const struct scope *scope, GError **error)
{
	if (dynamic_events->plan->kind == PLAN_TIMER)
		return true;
	if (scope && scope->pid && dynamic_events->plan->kind == PLAN_PROGRAM) {
		links->threads =
			scope_threads_link(links->perf_events, dynamic_events, scope, error);
		return links->threads;
	}
	for (unsigned i = 0; i < dynamic_events->events->len; i++)
		if (!link_everywhere(links, dynamic_events->events->pdata[i], error))
			return false;
	return true;
}

struct links *links_open(const struct dynamic_events *dynamic_events, const struct scope *scope,
			 GError **error)
{
	owned(links) links = g_new0(struct links, 1);

	links->perf_events = perf_events_new(dynamic_events);
	return open_events(links, dynamic_events, scope, error) ? g_steal_pointer(&links) : NULL;
}

void links_close(struct links *links)
{
	perf_events_free(links->perf_events);
	g_clear_pointer(&links->threads, scope_threads_free);
	g_free(links);
}

const char *links_fault(const struct links *links)
{
	return links->threads ? scope_threads_fault(links->threads) : NULL;
}

const char *links_blind_spot(const struct links *links)
{
	return links->threads ? scope_threads_blind_spot(links->threads) : NULL;
}
