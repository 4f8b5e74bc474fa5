#include "fs/engine/attach/inode_pin.h"

#include "fs/system/overlay.h"

/* Should the supervisor have gone, the daemon stands in. */
static bool pin_event(struct perf_events *pin, pid_t supervisor, const struct kernel_event *event,
		      GError **error)
{
	struct perf_event_attr attributes = perf_event_disabled(event->id);

	return perf_events_add(pin, &attributes, supervisor, -1) >= 0 ||
	       (errno == ESRCH && perf_events_add(pin, &attributes, getpid(), -1) >= 0) ||
	       refuse_from_kernel(error, errno, "open a perf event for %s", event->name);
}

bool inode_pin(struct perf_events **pin, const struct dynamic_events *dynamic_events,
	       const struct scope *scope, GError **error)
{
	const struct plan *plan = dynamic_events->plan;

	if (!scope || !scope->pid || plan->kind != PLAN_PROGRAM || !overlay_holds(plan->file))
		return true;
	*pin = perf_events_new(dynamic_events);
	for (unsigned i = 0; i < dynamic_events->events->len; i++)
		if (!pin_event(*pin, dynamic_events->engine->supervisor.pid,
			       dynamic_events->events->pdata[i], error))
			return false;
	return overlay_check_scope(scope, plan->file, error);
}
