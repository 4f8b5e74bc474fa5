#include "fs/probe/sentry.h"

#include "fs/probe/perf_ring.h"

#include <sys/ioctl.h>

bool sentries_add(GArray *sentries, const struct definition *definition, int cpu, int signal,
		  GError **error)
{
	for (unsigned i = 0; i < definition->events->len; i++) {
		const struct kernel_event *event = definition->events->pdata[i];
		struct perf_event_attr attributes =
			perf_ring_attributes(PERF_TYPE_TRACEPOINT, event->id);

		attributes.disabled = 1;
		jobs_give_way(definition->tracer->tracefs->jobs);
		owned_fd sentry = perf_open(&attributes, -1, cpu, 0);
		if (sentry < 0 || ioctl(sentry, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0 ||
		    !perf_signal_each(sentry, signal))
			return refuse_from_kernel(error, errno, "open a perf event for %s",
						  event->name);
		g_array_append_vals(sentries, &(int){g_steal_fd(&sentry)}, 1);
	}
	return true;
}

bool sentries_post(const GArray *sentries, bool on)
{
	for (unsigned i = 0; i < sentries->len; i++)
		if (ioctl(g_array_index(sentries, int, i),
			  on ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_DISABLE, (long)on) < 0)
			return false;
	return true;
}
