#include "fs/engine/timer/clocks.h"

#include "fs/system/kernel_error.h"
#include "fs/system/process.h"

#include <sys/ioctl.h>

#define MOST_TRIES 16 /* to give the threads their events while no new one starts */

struct clocks {
	struct perf_event_attr attributes;
	int program;
	GArray *events; /* int: one for each CPU, -1 if that is offline; or one for each thread */
	bool may_lack_threads;
};

/* Returns -1 with errno set. */
static int open_clock(struct clocks *clocks, pid_t thread, int cpu)
{
	int event = perf_open(&clocks->attributes, thread, cpu, 0);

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
		int event = open_clock(clocks, -1, (int)cpu);

		if (event < 0 && errno != ENODEV)
			return refuse_from_kernel(error, errno, "start a timer on CPU %u", cpu);
		g_array_append_val(clocks->events, event);
	}
	return true;
}

/* A set of pid_t, or NULL. */
static GHashTable *list_threads(const struct scope *scope, GError **error)
{
	g_autoptr(GArray) processes = scope_list(scope, error);
	GHashTable *all = processes ? g_hash_table_new(NULL, NULL) : NULL;

	for (unsigned i = 0; processes && i < processes->len; i++) {
		g_autoptr(GArray) threads = process_threads(g_array_index(processes, pid_t, i));

		for (unsigned j = 0; j < threads->len; j++)
			g_hash_table_add(all, GINT_TO_POINTER(g_array_index(threads, pid_t, j)));
	}
	return all;
}

static bool open_on_listed(struct clocks *clocks, GHashTable *threads, GError **error)
{
	GHashTableIter each;
	gpointer thread;

	g_array_set_size(clocks->events, 0);
	g_hash_table_iter_init(&each, threads);
	while (g_hash_table_iter_next(&each, &thread, NULL)) {
		int event = open_clock(clocks, GPOINTER_TO_INT(thread), -1);

		if (event >= 0)
			g_array_append_val(clocks->events, event);
		else if (errno != ESRCH)
			return refuse_from_kernel(error, errno, "start a timer for thread %d",
						  GPOINTER_TO_INT(thread));
	}
	return true;
}

static gboolean is_new(gpointer thread, G_GNUC_UNUSED gpointer value, gpointer earlier)
{
	return !g_hash_table_contains(earlier, thread);
}

/*
 * A thread that starts meanwhile may or may not inherit an event, and with two it would weigh
 * double. Closing an event takes its copies away, so then the work begins again.
 */
static bool open_on_threads(struct clocks *clocks, const struct scope *scope, GError **error)
{
	g_autoptr(GHashTable) threads = list_threads(scope, error);

	clocks->attributes.inherit = 1;
	for (int tries = 0; threads && tries < MOST_TRIES; tries++) {
		g_autoptr(GHashTable) earlier = g_steal_pointer(&threads);

		if (open_on_listed(clocks, earlier, error))
			threads = list_threads(scope, error);
		clocks->may_lack_threads = threads && g_hash_table_find(threads, is_new, earlier);
		if (!clocks->may_lack_threads)
			break;
	}
	return threads;
}

struct clocks *clocks_open(const struct engine *engine, const struct perf_event_attr *attributes,
			   int program, const struct scope *process, GError **error)
{
	owned(clocks) clocks = g_new(struct clocks, 1);

	*clocks = (struct clocks){*attributes, program, g_array_new(FALSE, FALSE, sizeof(int)),
				  false};
	clocks->attributes.disabled = 1;
	g_array_set_clear_func(clocks->events, (GDestroyNotify)owned_close);
	if (process ? !open_on_threads(clocks, process, error)
		    : !open_on_cpus(clocks, engine->cpus, error))
		return NULL;
	return g_steal_pointer(&clocks);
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
	for (unsigned cpu = 0; !clocks->attributes.inherit && cpu < clocks->events->len; cpu++) {
		int *event = &g_array_index(clocks->events, int, cpu);

		if (is_running(*event))
			continue;
		owned_close(event);
		*event = open_clock(clocks, -1, (int)cpu);
		if (*event >= 0)
			ioctl(*event, PERF_EVENT_IOC_ENABLE, 0);
	}
}

/* No uevent tells of the CPUs that come back after a suspend, or reaches a container. */
const char *clocks_fault(const struct clocks *clocks)
{
	long running = 0;

	if (clocks->may_lack_threads)
		return "its process kept starting threads while it was installed, and some may "
		       "have "
		       "no timer; write 1 to enable, or use a cgroup";
	if (clocks->attributes.inherit)
		return NULL;
	for (unsigned cpu = 0; cpu < clocks->events->len; cpu++)
		running += is_running(g_array_index(clocks->events, int, cpu));
	return running < sysconf(_SC_NPROCESSORS_ONLN)
		       ? "a CPU has come online and has no timer; write 1 to enable"
		       : NULL;
}
