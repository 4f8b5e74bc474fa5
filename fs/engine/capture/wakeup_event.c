#include "fs/engine/capture/wakeup_event.h"

#include "fs/engine/ring/perf_ring.h"

#include <sys/ioctl.h>

bool wakeup_events_add(GArray *wakeup_events, const struct dynamic_events *dynamic_events, int cpu,
		       int signal, GError **error)
{
	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];
		struct perf_event_attr attributes =
			perf_ring_attributes(PERF_TYPE_TRACEPOINT, event->id);

		attributes.disabled = 1;
		batches_give_way(dynamic_events->engine->tracefs->batches);
		owned_fd wakeup_event = perf_open(&attributes, -1, cpu, 0);
		if (wakeup_event < 0 ||
		    ioctl(wakeup_event, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0 ||
		    !perf_signal_each(wakeup_event, signal))
			return refuse_from_kernel(error, errno, "open a perf event for %s",
						  event->name);
		g_array_append_vals(wakeup_events, &(int){g_steal_fd(&wakeup_event)}, 1);
	}
	return true;
}

bool wakeup_events_enable(const GArray *wakeup_events, bool on)
{
	for (unsigned i = 0; i < wakeup_events->len; i++)
		if (ioctl(g_array_index(wakeup_events, int, i),
			  on ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_DISABLE, (long)on) < 0)
			return false;
	return true;
}
