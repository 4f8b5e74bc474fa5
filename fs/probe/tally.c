#include "fs/probe/tally.h"

#include "fs/probe/profile.h"

#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Counts an event's rejected hits, given CONFIG_HIST_TRIGGERS. It keeps the event armed. */
#define COUNTER "hist:keys=common_type:size=128"
#define HITS " Hits: "

static char *event_file(const struct tally *tally, unsigned index, const char *name)
{
	const struct kernel_event *event = tally->definition->events->pdata[index];

	return g_build_filename("events", event->name, name, NULL);
}

/* The hits that were rejected or recorded; -1 if a counter cannot be read. */
static int64_t accounted(const struct tally *tally)
{
	int64_t sum = 0;

	for (unsigned i = 0; i < tally->counters; i++) {
		g_autofree char *path = event_file(tally, i, "hist");
		g_autofree char *totals = instance_get(tally->instance, path);
		const char *hits = totals ? strstr(totals, HITS) : NULL;

		if (!hits)
			return -1;
		sum += strtoll(hits + strlen(HITS), NULL, 10);
	}
	for (unsigned cpu = 0; cpu < tally->definition->tracer->cpus; cpu++) {
		g_autofree char *path = g_strdup_printf("per_cpu/cpu%u/stats", cpu);
		g_autofree char *stats = instance_get(tally->instance, path);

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
static bool may_reject(const struct definition *definition)
{
	struct stat probed;

	for (unsigned i = 0; i < definition->events->len; i++) {
		const struct kernel_event *event = definition->events->pdata[i];

		if (strcmp(event->filter, definition->tracer->not_own) != 0)
			return true;
	}
	return fstat(definition->plan->file, &probed) < 0 || dl_iterate_phdr(is_same_file, &probed);
}

static bool set_counter(const struct tally *tally, unsigned index, bool on)
{
	const struct kernel_event *event = tally->definition->events->pdata[index];
	g_autofree char *path = event_file(tally, index, "trigger");
	g_autofree char *command =
		g_strdup_printf("%s" COUNTER " if !(%s)", on ? "" : "!", event->filter);

	return instance_set(tally->instance, path, command, NULL);
}

static bool add_counters(struct tally *tally)
{
	while (tally->counters < tally->definition->events->len &&
	       set_counter(tally, tally->counters, true))
		tally->counters++;
	return tally->counters == tally->definition->events->len;
}

static bool remove_counters(struct tally *tally)
{
	bool all = true;

	while (tally->counters)
		all &= set_counter(tally, --tally->counters, false);
	return all;
}

static bool take_baseline(struct tally *tally)
{
	/* A page that is read or overwritten just then is counted twice. */
	int64_t first = accounted(tally), second = accounted(tally), known = MIN(first, second);
	struct profile profile;

	if (known < 0 || !profile_read(tally->definition, &profile))
		return false;
	tally->baseline = (int64_t)(profile.hits - tally->dropped) - known;
	return true;
}

bool tally_start(struct tally *tally)
{
	bool needs_counters = may_reject(tally->definition);
	HOLD_LEASE(tally->definition->lease);

	tally->is_running = !lease_is_broken(tally->definition->lease) &&
			    counts_its_hits(tally->definition->plan) &&
			    (!needs_counters || add_counters(tally)) && take_baseline(tally);
	if (!tally->is_running)
		remove_counters(tally);
	return tally->is_running;
}

static uint64_t dropped_at_least(const struct tally *tally)
{
	struct profile profile;
	int64_t known = profile_read(tally->definition, &profile) ? accounted(tally) : -1;

	return known < 0 ? 0 : MAX((int64_t)profile.hits - known - tally->baseline, 0);
}

static uint64_t update(struct tally *tally)
{
	uint64_t first = tally->is_running ? dropped_at_least(tally) : 0;

	if (first > tally->dropped) {
		g_usleep(SECOND_LOOK_US);

		uint64_t second = dropped_at_least(tally);
		tally->dropped = CLAMP(second, tally->dropped, first);
	}
	return tally->dropped;
}

uint64_t tally_update(struct tally *tally)
{
	HOLD_LEASE(tally->definition->lease);
	return update(tally);
}

static bool stop(struct tally *tally)
{
	update(tally);
	tally->is_running = false;
	return remove_counters(tally);
}

void tally_stop(struct tally *tally)
{
	HOLD_LEASE(tally->definition->lease);
	stop(tally);
}

bool tally_withdraw(struct tally *tally)
{
	return !tally->counters || stop(tally);
}
