/*
 * A report waits in a queue until a later hit is named, as an earlier one may still be in a ring.
 * A probe can go without hits for days, so the side-band thread keeps that queue short.
 */
#include "fs/engine/sideband/task_feed.h"

#include "fs/engine/sideband/sideband_thread.h"
#include "fs/record/record.h"

/* Those of some 2,000 programs that were run. */
#define MOST_WAITING 16384

struct task_feed {
	struct listener listener;
	struct sideband_thread *thread;

	GMutex lock; /* guards the next four; held while a parser names a frame */
	struct tasks *tasks;
	struct watched_stacks *watched;
	uint64_t collected_until; /* each report from before this has been noted */
	uint64_t forced_until;	  /* the latest that was applied for want of room */

	GMutex queue_lock; /* nothing waits under it */
	GQueue waiting;	   /* struct report, with its path behind it; oldest first */
};

static struct report *copy_report(const struct report *report)
{
	const char *path = report->kind == REPORT_MAP ? report->mapping.path : "";
	struct report *copy = g_malloc(sizeof(*copy) + strlen(path) + 1);

	*copy = *report;
	copy->mapping.path = memcpy(copy + 1, path, strlen(path) + 1);
	return copy;
}

/* The CPUs' rings are read in turn, so a report can be older than the last of the read before. */
static void note(struct listener *listener, const struct report *reports, unsigned count)
{
	struct task_feed *feed = (struct task_feed *)listener;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->queue_lock);

	for (const struct report *report = reports; report < reports + count; report++) {
		GList *before = feed->waiting.tail;

		/* All processes outside the daemon's pid namespace have the id 0. */
		if (!report->pid && report->kind != REPORT_LOSS)
			continue;
		while (before && ((const struct report *)before->data)->time > report->time)
			before = before->prev;
		g_queue_insert_after(&feed->waiting, before, copy_report(report));
	}
}

static void apply(const struct task_feed *feed, const struct report *report)
{
	struct tasks *tasks = feed->tasks;

	tasks_set_time(tasks, report->time);
	switch (report->kind) {
	case REPORT_FORK:
		tasks_fork(tasks, report->parent, report->pid);
		watched_stacks_check(feed->watched, tasks, report->pid, 0, UINT64_MAX,
				     report->time);
		break;
	case REPORT_THREAD:
		tasks_add_thread(tasks, report->pid, report->thread);
		break;
	case REPORT_EXEC:
		tasks_exec(tasks, report->pid);
		break;
	case REPORT_EXIT:
		tasks_exit(tasks, report->pid, report->thread);
		break;
	case REPORT_MAP:
		tasks_map(tasks, report->pid, &report->mapping);
		watched_stacks_check(feed->watched, tasks, report->pid, report->mapping.start,
				     report->mapping.end, report->time);
		break;
	case REPORT_LOSS:
		tasks_forget(tasks);
		break;
	}
}

/* The oldest report, if it is not after `time` and more than `kept` wait; or NULL. */
static struct report *take(struct task_feed *feed, uint64_t time, unsigned kept)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->queue_lock);
	const struct report *oldest = g_queue_peek_head(&feed->waiting);

	return feed->waiting.length > kept && oldest->time <= time
		       ? g_queue_pop_head(&feed->waiting)
		       : NULL;
}

static uint64_t hear(struct listener *listener, G_GNUC_UNUSED const GArray *reports)
{
	struct task_feed *feed = (struct task_feed *)listener;

	if (!g_mutex_trylock(&feed->lock))
		return NEVER;
	for (struct report *report; (report = take(feed, NEVER, MOST_WAITING)); g_free(report)) {
		apply(feed, report);
		feed->forced_until = report->time;
	}
	g_mutex_unlock(&feed->lock);
	return NEVER;
}

/* The snapshot is taken once reports are kept, so that no change falls between the two. */
struct task_feed *task_feed_new(struct engine *engine, const struct scope *scope,
				struct resolver *resolver, bool keeps_past, GError **error)
{
	struct task_feed *feed = g_new(struct task_feed, 1);

	*feed = (struct task_feed){{.hear = hear, .note = note}, .thread = engine->sideband_thread};
	feed->watched = watched_stacks_new();
	g_mutex_init(&feed->lock);
	g_mutex_init(&feed->queue_lock);
	if (!sideband_thread_add(feed->thread, &feed->listener, error)) {
		task_feed_free(feed);
		return NULL;
	}

	g_autoptr(GArray) processes = scope && scope->pid ? scope_processes(scope) : NULL;
	feed->tasks = tasks_new(resolver, processes, keeps_past);
	sideband_thread_start(feed->thread, &feed->listener);
	return feed;
}

void task_feed_free(struct task_feed *feed)
{
	if (feed->tasks) {
		g_array_unref(sideband_thread_remove(feed->thread, &feed->listener));
		tasks_free(feed->tasks);
	}
	watched_stacks_free(feed->watched);
	g_queue_clear_full(&feed->waiting, g_free);
	g_mutex_clear(&feed->queue_lock);
	g_mutex_clear(&feed->lock);
	g_free(feed);
}

struct tasks *task_feed_hold(struct task_feed *feed, uint64_t time, bool *is_known)
{
	g_mutex_lock(&feed->lock);
	if (time >= feed->collected_until) {
		feed->collected_until = record_clock();
		sideband_thread_collect(feed->thread);
	}
	for (struct report *report; (report = take(feed, time, 0)); g_free(report))
		apply(feed, report);
	*is_known = time >= feed->forced_until;
	return feed->tasks;
}

void task_feed_let_go(struct task_feed *feed)
{
	tasks_look_back(feed->tasks, TASKS_PRESENT);
	g_mutex_unlock(&feed->lock);
}

struct watched_stacks *task_feed_watched(const struct task_feed *feed)
{
	return feed->watched;
}
