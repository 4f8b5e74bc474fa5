#include "fs/engine/capture/oversize_drops.h"

#include "fs/engine/attach/hit_counts.h"

#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Counts an event's rejected hits, given CONFIG_HIST_TRIGGERS. It keeps the event armed. */
#define COUNTER "hist:keys=common_type:size=128"
#define HITS " Hits: "

static char *event_file(const struct oversize_drops *drops, unsigned index, const char *name)
{
	const struct kernel_event *event = drops->dynamic_events->events->pdata[index];

	return g_build_filename("events", event->name, name, NULL);
}

/* The hits that were rejected or recorded; -1 if a counter cannot be read. */
static int64_t accounted(const struct oversize_drops *drops)
{
	int64_t sum = 0;

	for (unsigned i = 0; i < drops->counters; i++) {
		g_autofree char *path = event_file(drops, i, "hist");
		g_autofree char *totals = instance_get(drops->instance, path);
		const char *hits = totals ? strstr(totals, HITS) : NULL;

		if (!hits)
			return -1;
		sum += strtoll(hits + strlen(HITS), NULL, 10);
	}
	for (unsigned cpu = 0; cpu < drops->dynamic_events->engine->cpus; cpu++) {
		g_autofree char *path = g_strdup_printf("per_cpu/cpu%u/stats", cpu);
		g_autofree char *stats = instance_get(drops->instance, path);

		if (!stats && errno != ENOENT)
			return -1;

		struct ring_counts counts = ring_counts_parse(stats ? stats : "");
		sum += (int64_t)(counts.held + counts.overwritten + counts.read);
	}
	return sum;
}

/* A uretprobe's own count is of the function's entries, which need not return. */
static bool counts_its_hits(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len && plan->kind == PLAN_PROGRAM; i++)
		if (((const struct site *)plan->sites->pdata[i])->on_return)
			return false;
	return true;
}

/* Sizes and times stay the same through an overlay, where devices and inodes do not. */
static int is_same_file(struct dl_phdr_info *loaded, G_GNUC_UNUSED size_t size, void *probed)
{
	const struct stat *about = probed;
	struct stat own;

	return stat(*loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", &own) == 0 &&
	       own.st_size == about->st_size && own.st_mtime == about->st_mtime;
}

/* Without a filter of the user's, only the daemon's own hits are rejected. */
static bool may_reject(const struct dynamic_events *dynamic_events)
{
	struct stat probed;

	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		if (strcmp(event->filter, dynamic_events->engine->not_own) != 0)
			return true;
	}
	return fstat(dynamic_events->plan->file, &probed) < 0 ||
	       dl_iterate_phdr(is_same_file, &probed);
}

static bool set_counter(const struct oversize_drops *drops, unsigned index, bool on)
{
	const struct kernel_event *event = drops->dynamic_events->events->pdata[index];
	g_autofree char *path = event_file(drops, index, "trigger");
	g_autofree char *command =
		g_strdup_printf("%s" COUNTER " if !(%s)", on ? "" : "!", event->filter);

	return instance_set(drops->instance, path, command, NULL);
}

static bool add_counters(struct oversize_drops *drops)
{
	while (drops->counters < drops->dynamic_events->events->len &&
	       set_counter(drops, drops->counters, true))
		drops->counters++;
	return drops->counters == drops->dynamic_events->events->len;
}

static bool remove_counters(struct oversize_drops *drops)
{
	bool all = true;

	while (drops->counters)
		all &= set_counter(drops, --drops->counters, false);
	return all;
}

static bool take_baseline(struct oversize_drops *drops)
{
	/* A page that is read or overwritten just then is counted twice. */
	int64_t first = accounted(drops), second = accounted(drops), known = MIN(first, second);
	struct hit_counts hit_counts;

	if (known < 0 || !hit_counts_read(drops->dynamic_events, &hit_counts))
		return false;
	drops->baseline = (int64_t)(hit_counts.hits - drops->dropped) - known;
	return true;
}

bool oversize_drops_start(struct oversize_drops *drops)
{
	bool needs_counters = may_reject(drops->dynamic_events);
	HOLD_LEASE(drops->dynamic_events->lease);

	drops->is_running = !lease_is_broken(drops->dynamic_events->lease) &&
			    counts_its_hits(drops->dynamic_events->plan) &&
			    (!needs_counters || add_counters(drops)) && take_baseline(drops);
	if (!drops->is_running)
		remove_counters(drops);
	return drops->is_running;
}

static uint64_t dropped_at_least(const struct oversize_drops *drops)
{
	struct hit_counts hit_counts;
	int64_t known = hit_counts_read(drops->dynamic_events, &hit_counts) ? accounted(drops) : -1;

	return known < 0 ? 0 : MAX((int64_t)hit_counts.hits - known - drops->baseline, 0);
}

static uint64_t update(struct oversize_drops *drops)
{
	uint64_t first = drops->is_running ? dropped_at_least(drops) : 0;

	if (first > drops->dropped) {
		g_usleep(SECOND_LOOK_US);

		uint64_t second = dropped_at_least(drops);
		drops->dropped = CLAMP(second, drops->dropped, first);
	}
	return drops->dropped;
}

uint64_t oversize_drops_update(struct oversize_drops *drops)
{
	HOLD_LEASE(drops->dynamic_events->lease);
	return update(drops);
}

static bool stop(struct oversize_drops *drops)
{
	update(drops);
	drops->is_running = false;
	return remove_counters(drops);
}

void oversize_drops_stop(struct oversize_drops *drops)
{
	HOLD_LEASE(drops->dynamic_events->lease);
	stop(drops);
}

bool oversize_drops_withdraw(struct oversize_drops *drops)
{
	return !drops->counters || stop(drops);
}
