#include "fs/engine/attach/threads.h"

#include "fs/engine/common/perf_open.h"

#include <poll.h>
#include <sys/mman.h>

struct anchor {
	int event;
	void *page; /* an event that has one hangs up when its thread exits; or MAP_FAILED */
};

struct scope_threads {
	struct perf_events *perf_events;
	const struct dynamic_events *dynamic_events;
	const struct scope *scope;
	unsigned carried; /* the events before this one have their programs */
	GArray *anchors;
	bool can_trade; /* the anchors are not inherited */
};

static void anchor_clear(struct anchor *anchor)
{
	if (anchor->page != MAP_FAILED)
		munmap(anchor->page, getpagesize());
	close(anchor->event);
}

/*
 * The kernel lets two tasks with inherited copies of the same events trade them, to save time on a
 * switch. But a uprobe still finds its process through the task that an event was made for, and
 * falls silent once that has exited. From Linux 6.12 an inherited event that samples its count
 * stops all trading. Before, an event that is not inherited stops it for this thread and for what
 * it starts, but not for what those start.
 */
static bool add_anchor(struct scope_threads *threads, pid_t thread, GError **error)
{
	struct perf_event_attr dummy = {
		.size = sizeof(dummy),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ,
		.inherit = 1,
		.disabled = 1,
	};
	struct anchor anchor = {perf_open(&dummy, thread, -1, 0), MAP_FAILED};

	if (anchor.event < 0 && errno == EINVAL) {
		threads->can_trade = true;
		dummy.inherit = 0;
		anchor.event = perf_open(&dummy, thread, -1, 0);
	}
	if (anchor.event < 0)
		return errno == ESRCH ||
		       refuse_from_kernel(error, errno, "open a perf event for thread %d", thread);
	if (!dummy.inherit)
		anchor.page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, anchor.event, 0);
	g_array_append_val(threads->anchors, anchor);
	return true;
}

/* A thread that has ended needs no event. */
static bool explain(const struct kernel_event *event, GError **error)
{
	return errno == ESRCH ||
	       refuse_from_kernel(error, errno, "open a perf event for %s", event->name);
}

/*
 * From Linux 6.10 a child inherits an event's program too, and detaches it when it exits. So the
 * program goes on an event that is not inherited. That lasts until it is closed, whichever thread
 * it was for.
 */
static bool carry_programs(struct scope_threads *threads, pid_t thread, GError **error)
{
	const GPtrArray *events = threads->dynamic_events->events;

	for (; threads->carried < events->len; threads->carried++) {
		const struct kernel_event *event = events->pdata[threads->carried];
		struct perf_event_attr attributes = perf_event_disabled(event->id);
		int descriptor = perf_events_add(threads->perf_events, &attributes, thread, -1);

		if (descriptor < 0)
			return explain(event, error);
		if (!perf_events_run(threads->perf_events, descriptor, event, error))
			return false;
	}
	return true;
}

/* A thread that has inherited some of these gets them again, but a program runs once a hit. */
static bool link_thread(void *data, pid_t thread, GError **error)
{
	struct scope_threads *threads = data;
	const GPtrArray *events = threads->dynamic_events->events;

	if (!add_anchor(threads, thread, error) || !carry_programs(threads, thread, error))
		return false;
	for (unsigned i = 0; i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];
		struct perf_event_attr attributes = perf_event_disabled(event->id);

		attributes.inherit = 1;
		if (perf_events_add(threads->perf_events, &attributes, thread, -1) < 0)
			return explain(event, error);
	}
	return true;
}

struct scope_threads *scope_threads_link(struct perf_events *perf_events,
					 const struct dynamic_events *dynamic_events,
					 const struct scope *scope, GError **error)
{
	owned(scope_threads) threads = g_new(struct scope_threads, 1);

	*threads =
		(struct scope_threads){perf_events, dynamic_events, scope,
				       .anchors = g_array_new(FALSE, FALSE, sizeof(struct anchor))};
	g_array_set_clear_func(threads->anchors, (GDestroyNotify)anchor_clear);
	if (!scope_visit_threads(scope, link_thread, threads, error))
		return NULL;
	return g_steal_pointer(&threads);
}

void scope_threads_free(struct scope_threads *threads)
{
	g_array_unref(threads->anchors);
	g_free(threads);
}

const char *scope_threads_fault(const struct scope_threads *threads)
{
	if (!threads->can_trade)
		return NULL;
	for (unsigned i = 0; i < threads->anchors->len; i++) {
		const struct anchor *anchor = &g_array_index(threads->anchors, struct anchor, i);

		if (anchor->page == MAP_FAILED ||
		    poll(&(struct pollfd){.fd = anchor->event}, 1, 0) <= 0)
			return NULL;
	}
	if (scope_has_ended(threads->scope))
		return NULL;
	return "the threads that its process had at first have all exited, and before Linux 6.12 "
	       "the kernel can then miss the others; write 1 to enable";
}

const char *scope_threads_blind_spot(const struct scope_threads *threads)
{
	if (!threads->can_trade)
		return NULL;
	return "before Linux 6.12, a later child that starts threads or processes can be missed, "
	       "and so can those; give it a probe of its own, or use a cgroup";
}
