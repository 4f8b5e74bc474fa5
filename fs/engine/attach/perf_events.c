#include "fs/engine/attach/perf_events.h"

#include "fs/system/work.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#define MOST_PROGRAMS_ON_EVENT 64

struct perf_events {
	const struct dynamic_events *dynamic_events;
	GArray *descriptors; /* int */
};

/* For a writer of the file. The numbers stay taken, as they are closed again on freeing. */
static bool withdraw(void *data)
{
	const struct perf_events *perf_events = data;
	int blank = perf_events->dynamic_events->engine->tracefs->folder;
	bool all = true;

	for (unsigned i = perf_events->descriptors->len; i--;)
		all &= dup3(blank, g_array_index(perf_events->descriptors, int, i), O_CLOEXEC) >= 0;
	return all;
}

struct perf_events *perf_events_new(const struct dynamic_events *dynamic_events)
{
	struct perf_events *perf_events = g_new(struct perf_events, 1);

	*perf_events = (struct perf_events){dynamic_events, g_array_new(FALSE, FALSE, sizeof(int))};
	lease_set_withdrawal(dynamic_events->lease, perf_events, withdraw);
	return perf_events;
}

void perf_events_free(struct perf_events *perf_events)
{
	const struct dynamic_events *dynamic_events = perf_events->dynamic_events;

	supervisor_close_events(&dynamic_events->engine->supervisor, dynamic_events->lease,
				perf_events->descriptors);
	lease_set_withdrawal(dynamic_events->lease, perf_events, NULL);
	g_array_unref(perf_events->descriptors);
	g_free(perf_events);
}

int perf_events_add(struct perf_events *perf_events, const struct perf_event_attr *attributes,
		    pid_t thread, int cpu)
{
	const struct dynamic_events *dynamic_events = perf_events->dynamic_events;

	return supervisor_add_event(&dynamic_events->engine->supervisor, dynamic_events->lease,
				    perf_events->descriptors, attributes, thread, cpu);
}

/* Returns an errno or 0. */
static int set_program(struct lease *lease, int descriptor, int program)
{
	HOLD_LEASE(lease);

	if (lease_is_broken(lease))
		return ETXTBSY;
	return ioctl(descriptor, PERF_EVENT_IOC_SET_BPF, program) < 0 ? errno : 0;
}

/* Anybody may delete an event while it is not open, and the kernel gives its number to the next. */
static bool check_event(const struct tracefs *tracefs, const struct kernel_event *event,
			GError **error)
{
	unsigned id = tracefs_event_id(tracefs, event->name, error);

	return id &&
	       (id == event->id ||
		refuse(error, ENOENT, "%s has been defined anew; write 1 to enable", event->name));
}

bool perf_events_run(const struct perf_events *perf_events, int descriptor,
		     const struct kernel_event *event, GError **error)
{
	const struct dynamic_events *dynamic_events = perf_events->dynamic_events;

	if (!work_may_go_on(error) || !check_event(dynamic_events->engine->tracefs, event, error))
		return false;

	work_report("attaching BPF programs: %u of %u", event->index, dynamic_events->events->len);

	int code = set_program(dynamic_events->lease, descriptor, event->program);
	if (code == E2BIG)
		return refuse(error, ENOSPC,
			      "%s has %d BPF programs, of this and other tools, and the kernel "
			      "allows no more; remove a probe on it",
			      event->name, MOST_PROGRAMS_ON_EVENT);
	return !code || refuse_from_kernel(error, code, "attach a BPF program to %s", event->name);
}
