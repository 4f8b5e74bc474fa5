#include "fs/engine/calls/exits.h"

#include "fs/system/process.h"

#include <signal.h>
#include <stdlib.h>

#define NS_PER_SECOND 1000000000
#define CLOCK_READINGS 4
#define PF_EXITING 4

/* The fields of a thread's `stat`, from the one after its name. */
#define STAT_STATE 0
#define STAT_FLAGS 6
#define STAT_START 19

struct thread_exits {
	const struct call_table *table;
	int64_t boot_clock_lead;
	GHashTable *bounds; /* by id: a time; whoever had the id before then has exited */
};

/*
 * /proc gives a thread's start by a clock that goes on while the machine sleeps. Being preempted
 * between the two readings makes its lead look larger, so the least of several counts.
 */
static int64_t measure_boot_clock_lead(const struct engine *engine)
{
	int64_t least = INT64_MAX;

	for (unsigned i = 0; i < CLOCK_READINGS; i++) {
		int64_t now = (int64_t)table_clock(engine);
		struct timespec boot;

		clock_gettime(CLOCK_BOOTTIME, &boot);
		least = MIN(least, boot.tv_sec * NS_PER_SECOND + boot.tv_nsec - now);
	}
	return least;
}

struct thread_exits *thread_exits_new(const struct call_table *table)
{
	struct thread_exits *exits = g_new(struct thread_exits, 1);

	*exits = (struct thread_exits){table, measure_boot_clock_lead(table->engine),
				       g_hash_table_new_full(NULL, NULL, NULL, g_free)};
	return exits;
}

void thread_exits_free(struct thread_exits *exits)
{
	g_hash_table_unref(exits->bounds);
	g_free(exits);
}

/* A thread's own `stat`: that of its process would visit all the others. */
static char **read_stat(pid_t thread)
{
	g_autofree char *file = g_strdup_printf("task/%d/stat", thread);
	g_autofree char *text = process_read(thread, file);
	const char *after_name = text ? g_strrstr(text, ") ") : NULL;
	g_auto(GStrv) fields = after_name ? g_strsplit(after_name + strlen(") "), " ", 0) : NULL;

	return fields && g_strv_length(fields) > STAT_START ? g_steal_pointer(&fields) : NULL;
}

/* By the kernel's CLOCK_MONOTONIC, and never too late. */
static uint64_t start_of(const struct thread_exits *exits, char **stat)
{
	int64_t ticks = strtoll(stat[STAT_START], NULL, 10);

	return MAX(ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK)) - exits->boot_clock_lead, 0);
}

/*
 * A process's first thread stays on as a zombie. An exiting thread has left its program already
 * when it is joined, but still makes calls in the kernel.
 */
static bool has_left(char **stat, bool is_kernel)
{
	return *stat[STAT_STATE] == 'Z' || *stat[STAT_STATE] == 'X' ||
	       (!is_kernel && strtoul(stat[STAT_FLAGS], NULL, 10) & PF_EXITING);
}

/* Signal 0 only asks whether a thread exists. */
static bool is_gone(pid_t thread)
{
	return kill(thread, 0) < 0 && errno == ESRCH;
}

static uint64_t find_bound(const struct thread_exits *exits, pid_t thread)
{
	uint64_t now = table_clock(exits->table->engine);

	if (is_gone(thread))
		return now;

	g_auto(GStrv) stat = read_stat(thread);
	if (stat ? has_left(stat, exits->table->is_kernel) : is_gone(thread))
		return now;
	return stat ? start_of(exits, stat) : 0;
}

bool thread_exits_included(const struct thread_exits *exits, const struct table_entry *entry)
{
	const uint64_t *bound = g_hash_table_lookup(exits->bounds, GUINT_TO_POINTER(entry->tid));

	return bound && entry->time < *bound;
}

bool thread_exits_include(struct thread_exits *exits, const struct table_entry *entry)
{
	gpointer id = GUINT_TO_POINTER(entry->tid);

	if (entry->tid && !g_hash_table_contains(exits->bounds, id)) {
		uint64_t bound = find_bound(exits, (pid_t)entry->tid);

		g_hash_table_insert(exits->bounds, id, g_memdup2(&bound, sizeof(bound)));
	}
	return thread_exits_included(exits, entry);
}
