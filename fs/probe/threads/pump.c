/*
 * Waking for each record would cost the target and the daemon more than the record does, and waking
 * on a timer would cost an idle machine. So the pump sleeps on the rings' wake-ups while no events
 * flow, and takes turns a short time apart while they do. It leaves alone a probe that nobody
 * follows and whose hits the kernel counts, or whose readers have all fallen behind: that probe's
 * rings are a flight recorder, and the pump only drops their oldest records when they are nearly
 * full. It takes the kernel's counts when room for them runs out, and each second for `rate`.
 *
 * In a turn each probe gets a bounded amount of work, under its own lock alone. That lock serves in
 * order of arrival, so a request gets in between any two turns of a flood.
 */
#include "fs/probe/threads/pump.h"

#include "fs/probe/inspect.h"
#include "fs/probe/state/announce.h"
#include "fs/probe/state/registry.h"
#include "fs/probe/state/subscriber.h"
#include "fs/probe/state/timeline.h"
#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <sys/epoll.h>

#define MILLISECOND UINT64_C(1000000)
#define SHORTEST_INTERVAL MILLISECOND

/* A turn costs a reply for each reader, so a crowd gets a flood in fewer and larger parts. */
#define CROWD_INTERVAL (2 * PUMP_INTERVAL)
#define CROWD_READERS 4
#define FLOOD_RECORDS 256 /* in one turn */

#define STEPS_PER_TURN 16

/* The keys in the epoll set; a probe's is its number. */
#define BELL 0
#define STOP UINT64_MAX

/* Only its own thread uses this. */
struct pump {
	struct probe_set *set;
	struct chores *chores;
	int epoll;
	uint64_t last_turn;
	uint64_t next_turn; /* not before this */

	/* As they were at the last look. */
	bool has_timeline;
	bool timeline_is_followed;
};

void pump_free(struct pump *pump)
{
	owned_close(&pump->epoll);
	g_free(pump);
}

static bool listen_to(const struct pump *pump, int descriptor, uint32_t events, uint64_t key)
{
	return epoll_ctl(pump->epoll, EPOLL_CTL_ADD, descriptor,
			 &(struct epoll_event){.events = events, .data.u64 = key}) == 0;
}

struct pump *pump_new(struct probe_set *set, struct chores *chores, GError **error)
{
	struct pump *pump = g_new(struct pump, 1);

	*pump = (struct pump){.set = set, .chores = chores};
	pump->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (listen_to(pump, set->pump_bell, EPOLLIN | EPOLLET, BELL) &&
	    listen_to(pump, set->stop, EPOLLIN, STOP))
		return pump;
	refuse_from_kernel(error, errno, "wait for events");
	pump_free(pump);
	return NULL;
}

static void look_at_timeline(struct pump *pump)
{
	pump->has_timeline = pump->set->has_timeline;
	pump->timeline_is_followed =
		pump->has_timeline && timeline_is_followed(pump->set->timeline);
}

/* Whatever takes a probe, from here to `serve`, needs its lock. */
static bool is_followed(const struct pump *pump, const struct probe *probe)
{
	return pump->timeline_is_followed || readers_have_room(&probe->stream.journal);
}

static bool is_wanted(const struct pump *pump, const struct probe *probe)
{
	return probe->attachment &&
	       (stream_is_counting(&probe->stream) || is_followed(pump, probe));
}

static bool has_work(const struct pump *pump, const struct probe *probe)
{
	return probe->attachment &&
	       probe->pump_wait != (is_wanted(pump, probe) ? WAITS_FOR_RECORD : WAITS_TO_TRIM);
}

static bool watch(const struct pump *pump, struct probe *probe, enum wakeup wakeup)
{
	return stream_watch(&probe->stream, wakeup, pump->epoll, probe->number);
}

static void hasten(struct pump *pump, uint64_t due)
{
	pump->next_turn = MIN(pump->next_turn, due);
}

/* False if the rings have filled again meanwhile. */
static bool trim(const struct pump *pump, struct probe *probe, uint64_t now)
{
	if (stream_take_due_counts(&probe->stream))
		subscribers_wake(&probe->stream.journal, false);
	capture_trim(probe->attachment->capture);
	probe->last_trimmed = now;

	bool will_wake = watch(pump, probe, WAKE_NEARLY_FULL);
	probe->pump_wait = will_wake ? WAITS_TO_TRIM : WAITS_FOR_NOTHING;
	return will_wake;
}

/*
 * A flight recorder is trimmed without waiting for a turn. But a wake-up can itself hit a probe in
 * the kernel, often enough to fill a small ring, so there two in quick succession do wait.
 */
static bool needs_turn(struct pump *pump, struct probe *probe)
{
	if (has_work(pump, probe) && !is_wanted(pump, probe)) {
		uint64_t now = record_clock();
		bool may_trim = probe->stream.source->layout->plan->kind == PLAN_PROGRAM ||
				now >= probe->last_trimmed + SHORTEST_INTERVAL;

		if (!may_trim || !trim(pump, probe, now))
			hasten(pump, probe->last_trimmed + SHORTEST_INTERVAL);
	}
	probe->needs_pump = has_work(pump, probe);
	return probe->needs_pump;
}

/* Large batches are cheap, so a probe waits for as long as its rings have plenty of room. */
static uint64_t await_more(const struct pump *pump, struct probe *probe, uint64_t records)
{
	bool has_crowd = records >= FLOOD_RECORDS &&
			 journal_readers(&probe->stream.journal) >= CROWD_READERS;

	if (!records && watch(pump, probe, WAKE_AT_FIRST)) {
		probe->pump_wait = WAITS_FOR_RECORD;
		return PUMP_INTERVAL;
	}
	if (!watch(pump, probe, WAKE_FILLING))
		return SHORTEST_INTERVAL;
	return has_crowd ? CROWD_INTERVAL : PUMP_INTERVAL;
}

/* Returns how long the probe can wait for its next turn. */
static uint64_t serve(struct pump *pump, struct probe *probe, uint64_t now)
{
	struct stream *stream = &probe->stream;
	uint64_t before = stream->records;

	stream_drain(stream, now, (uint64_t)STEPS_PER_TURN * journal_step(&stream->journal));
	stream_take_due_counts(stream);

	uint64_t records = stream->records - before;
	if (records)
		subscribers_wake(&stream->journal, false);
	if (probe_may_have_missed(probe))
		chores_schedule_misses(pump->chores);
	probe->pump_wait = WAITS_FOR_NOTHING;
	probe->backlog += records;
	if (stream->is_behind)
		return 0;
	records = probe->backlog;
	probe->backlog = 0;
	return await_more(pump, probe, records);
}

/* The timeline's readers can want any probe without its having been told. */
static bool is_worth_locking(const struct pump *pump, const struct probe *probe)
{
	return pump->has_timeline || probe->needs_pump;
}

static bool any_has_work(struct pump *pump)
{
	owned(probe_list) list = registry_list(pump->set->registry);

	look_at_timeline(pump);
	for (unsigned i = 0; i < list->count; i++) {
		struct probe *probe = list->probes[i];

		if (!is_worth_locking(pump, probe))
			continue;

		HOLD(probe);
		if (needs_turn(pump, probe))
			return true;
	}
	return false;
}

static uint64_t give_turn(struct pump *pump, struct probe *probe, uint64_t now)
{
	if (!is_wanted(pump, probe))
		return !has_work(pump, probe) || trim(pump, probe, now) ? CROWD_INTERVAL
									: SHORTEST_INTERVAL;

	/* To merge in time order, even the quiet probes must be known to be complete. */
	return pump->has_timeline || has_work(pump, probe) ? serve(pump, probe, now)
							   : CROWD_INTERVAL;
}

static void take_turn(struct pump *pump, uint64_t now)
{
	owned(probe_list) list = registry_list(pump->set->registry);
	uint64_t pause = CROWD_INTERVAL;

	for (unsigned i = 0; i < list->count; i++) {
		struct probe *probe = list->probes[i];

		if (!is_worth_locking(pump, probe))
			continue;

		HOLD(probe);
		uint64_t patience = give_turn(pump, probe, now);

		pause = MIN(pause, patience);
		probe->needs_pump = has_work(pump, probe);
	}
	if (pump->has_timeline)
		timeline_merge(pump->set->timeline);
	pump->set->last_drain = pump->last_turn = now;
	pump->next_turn = now + pause;
}

static void hear_probe(struct pump *pump, struct probe *probe)
{
	HOLD(probe);

	if (!probe->attachment)
		return;
	probe->pump_wait = WAITS_FOR_NOTHING;
	if (needs_turn(pump, probe) && is_wanted(pump, probe))
		hasten(pump, watch(pump, probe, WAKE_FILLING)
				     ? pump->set->last_drain + PUMP_INTERVAL
				     : pump->last_turn + SHORTEST_INTERVAL);
}

/* False once it is to stop. */
static bool hear(struct pump *pump, const struct epoll_event *wakeups, int count)
{
	owned(probe_list) list = registry_list(pump->set->registry);

	for (int i = 0; i < count; i++) {
		uint64_t key = wakeups[i].data.u64;

		if (key == STOP)
			return false;
		for (unsigned j = 0; j < list->count; j++)
			if (list->probes[j]->number == key)
				hear_probe(pump, list->probes[j]);
	}
	return true;
}

static void end_second(struct pump *pump, struct probe *probe)
{
	HOLD(probe);

	if (!probe->second_due || probe->second_due > record_clock())
		return;
	stream_end_second(&probe->stream);
	probe_announce(probe);
	chores_schedule_misses(pump->chores);
}

static void end_seconds(struct pump *pump)
{
	owned(probe_list) list = registry_list(pump->set->registry);
	uint64_t now = record_clock();

	for (unsigned i = 0; i < list->count; i++) {
		uint64_t due = list->probes[i]->second_due;

		if (due && due <= now)
			end_second(pump, list->probes[i]);
	}
}

/* UINT64_MAX if nobody reads a `rate`. */
static uint64_t next_second_due(const struct pump *pump)
{
	owned(probe_list) list = registry_list(pump->set->registry);
	uint64_t earliest = UINT64_MAX;

	for (unsigned i = 0; i < list->count; i++) {
		uint64_t due = list->probes[i]->second_due;

		if (due)
			earliest = MIN(earliest, due);
	}
	return earliest;
}

static int milliseconds_until(uint64_t time)
{
	uint64_t now = record_clock();

	return time == UINT64_MAX ? -1
				  : (int)((MAX(time, now) - now + MILLISECOND - 1) / MILLISECOND);
}

/* Returns the milliseconds to sleep for, or -1 for no limit. */
static int work(struct pump *pump)
{
	pump->set->pump_is_idle = false;
	end_seconds(pump);
	if (record_clock() >= pump->next_turn && any_has_work(pump))
		take_turn(pump, record_clock());

	/* Set before the look, so that whoever brings work too late for that rings the bell. */
	pump->set->pump_is_idle = true;
	if (!any_has_work(pump))
		return milliseconds_until(next_second_due(pump));
	pump->set->pump_is_idle = false;

	uint64_t second_due = next_second_due(pump);
	return milliseconds_until(MIN(pump->next_turn, second_due));
}

static gpointer run_pump(gpointer data)
{
	struct pump *pump = data;
	struct epoll_event wakeups[64];

	for (int count = 0; hear(pump, wakeups, count);)
		count = epoll_wait(pump->epoll, wakeups, G_N_ELEMENTS(wakeups), work(pump));
	return NULL;
}

GThread *pump_start(struct pump *pump)
{
	return g_thread_new(DAEMON_COMM, run_pump, pump);
}
