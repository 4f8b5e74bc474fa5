#include "fs/engine/timer/clocks.h"

#include "fs/system/kernel_error.h"

#include <sys/ioctl.h>

struct clocks {
	struct perf_event_attr attributes;
	int program;
	GArray *events; /* int: one for each CPU, -1 if that is offline */
};

/* Returns -1 with errno set. */
static int open_clock(struct clocks *clocks, int cpu)
{
	int event = perf_open(&clocks->attributes, -1, cpu, 0);

	if (event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, clocks->program) == 0)
		return event;

	int cause = errno;
	close(event);
	errno = cause;
	return -1;
}

static bool open_on_cpus(struct clocks *clocks, unsigned cpus, GError **error)
{
	for (unsigned cpu = 0; cpu < cpus; cpu++) {
		int event = open_clock(clocks, (int)cpu);

		if (event < 0 && errno != ENODEV)
			return refuse_from_kernel(error, errno, "start a timer on CPU %u", cpu);
		g_array_append_val(clocks->events, event);
	}
	return true;
}

struct clocks *clocks_open(const struct engine *engine, const struct perf_event_attr *attributes,
			   int program, GError **error)
{
	owned(clocks) clocks = g_new(struct clocks, 1);

	*clocks = (struct clocks){*attributes, program, g_array_new(FALSE, FALSE, sizeof(int))};
	clocks->attributes.disabled = 1;
	g_array_set_clear_func(clocks->events, (GDestroyNotify)owned_close);
	return open_on_cpus(clocks, engine->cpus, error) ? g_steal_pointer(&clocks) : NULL;
}

void clocks_close(struct clocks *clocks)
{
	g_array_unref(clocks->events);
	g_free(clocks);
}

bool clocks_start(const struct clocks *clocks, GError **error)
{
	for (unsigned i = 0; i < clocks->events->len; i++) {
		int event = g_array_index(clocks->events, int, i);

		if (event >= 0 && ioctl(event, PERF_EVENT_IOC_ENABLE, 0) < 0)
			return refuse_from_kernel(error, errno, "start a timer");
	}
	return true;
}

/* An event stops for good when its CPU goes offline, and only its count shows that. */
static bool is_running(int event)
{
	uint64_t first = 0, later = 0;

	if (event < 0 || read(event, &first, sizeof(first)) < 0)
		return false;
	for (gint64 end = g_get_monotonic_time() + 2; g_get_monotonic_time() < end;)
		continue;
	return read(event, &later, sizeof(later)) > 0 && later != first;
}

void clocks_follow_cpus(struct clocks *clocks)
{
	for (unsigned cpu = 0; cpu < clocks->events->len; cpu++) {
		int *event = &g_array_index(clocks->events, int, cpu);

		if (is_running(*event))
			continue;
		owned_close(event);
		*event = open_clock(clocks, (int)cpu);
		if (*event >= 0)
			ioctl(*event, PERF_EVENT_IOC_ENABLE, 0);
	}
}

/* No uevent tells of the CPUs that come back after a suspend, or reaches a container. */
const char *clocks_fault(const struct clocks *clocks)
{
	long running = 0;

	for (unsigned cpu = 0; cpu < clocks->events->len; cpu++)
		running += is_running(g_array_index(clocks->events, int, cpu));
	return running < sysconf(_SC_NPROCESSORS_ONLN)
		       ? "a CPU has come online and has no timer; write 1 to enable"
		       : NULL;
}
