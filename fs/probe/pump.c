#include "fs/probe/pump.h"

#include "fs/stream/reader.h"

#include "fs/probe/janitor.h"
#include "fs/probe/overhead.h"
#include "fs/tree/stream_file.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#define MILLISECOND UINT64_C(1000000)

/* Short enough for a live feel, long enough that a reader who probes its own output gets a trickle.
 */
#define INTERVAL (12 * MILLISECOND)
#define SHORTEST_INTERVAL MILLISECOND

/* A turn costs a reply for each reader, so a crowd gets a flood in fewer and larger parts. */
#define CROWD_INTERVAL (2 * INTERVAL)
#define CROWD_READERS 4
#define FLOOD_RECORDS 256 /* in one turn */

#define RING_BYTES_PER_RECORD 512 /* a turn is due when a ring is about an eighth full */
#define STEPS_PER_TURN 16
#define SILENCE_BEFORE_SLEEP (250 * MILLISECOND)

/* The keys of the pump's own two signals; a probe's is its number. */
#define BELL 0
#define ALARM UINT64_MAX

struct pump {
	struct tree *tree;
	int epoll;
	int bell;
	int alarm;
	bool hears_alarms;
	bool is_stopping;
	bool is_idle;	   /* it sleeps until a signal comes */
	bool has_timeline; /* somebody reads the stream of all probes */
	uint64_t last_fetch;
	uint64_t next_turn; /* not before this */
};

void pump_free(struct pump *pump)
{
	owned_close(&pump->epoll);
	owned_close(&pump->bell);
	owned_close(&pump->alarm);
	g_free(pump);
}

struct pump *pump_new(struct tree *tree, GError **error)
{
	struct pump *pump = g_new0(struct pump, 1);
	struct epoll_event bell = {.events = EPOLLIN | EPOLLET, .data.u64 = BELL};
	sigset_t alarms;

	sigemptyset(&alarms);
	sigaddset(&alarms, CAPTURE_ALARM);

	pump->tree = tree;
	pump->epoll = epoll_create1(EPOLL_CLOEXEC);
	pump->bell = eventfd(0, EFD_CLOEXEC);
	pump->alarm = signalfd(-1, &alarms, SFD_NONBLOCK | SFD_CLOEXEC);
	if (pump->alarm >= 0 && epoll_ctl(pump->epoll, EPOLL_CTL_ADD, pump->bell, &bell) == 0)
		return pump;
	refuse_from_kernel(error, errno, "wait for events");
	pump_free(pump);
	return NULL;
}

void pump_rouse(struct pump *pump)
{
	if (pump->is_idle)
		eventfd_write(pump->bell, 1);
	pump->is_idle = false;
}

void pump_stop(struct pump *pump)
{
	HOLD(pump->tree);

	pump->is_stopping = true;
	eventfd_write(pump->bell, 1);
}

bool pump_is_due(const struct pump *pump)
{
	return record_clock() >= pump->last_fetch + INTERVAL;
}

static bool is_followed(const struct pump *pump, const struct probe *probe)
{
	return readers_have_room(&probe->stream.journal) ||
	       (pump->has_timeline && readers_have_room(&pump->tree->timeline.journal));
}

static bool is_wanted(const struct pump *pump, const struct probe *probe)
{
	return probe->attachment &&
	       (stream_is_counting(&probe->stream) || is_followed(pump, probe));
}

static bool is_recorder(const struct probe *probe)
{
	return capture_is_recorder(probe->attachment->capture);
}

/* A ring that signals only when it fills has to be looked at for as long as somebody follows it. */
static bool needs_looks(const struct pump *pump, const struct probe *probe)
{
	return capture_needs_polling(probe->attachment->capture) && probe->is_enabled &&
	       is_followed(pump, probe);
}

static bool is_awake(const struct pump *pump, const struct probe *probe)
{
	return is_wanted(pump, probe) && (!probe->is_asleep || needs_looks(pump, probe));
}

void pump_announce(struct pump *pump, struct probe *probe)
{
	stream_files_wake(&probe->stream.journal);
	probe->is_asleep = false;
	if (is_wanted(pump, probe))
		pump_rouse(pump);
}

static void catch_up_timeline(struct pump *pump)
{
	struct tree *tree = pump->tree;
	uint64_t now = record_clock();

	for (unsigned i = 0; i < tree->probes->len; i++) {
		struct probe *probe = tree->probes->pdata[i];

		stream_drain(&probe->stream, now, UINT64_MAX);
		pump_announce(pump, probe);
	}
	timeline_merge(&tree->timeline);
	stream_files_wake(&tree->timeline.journal);
}

void pump_catch_up(struct pump *pump, struct probe *probe)
{
	if (probe) {
		stream_catch_up(&probe->stream);
		pump_announce(pump, probe);
	} else if (pump->has_timeline) {
		catch_up_timeline(pump);
	}
	pump->last_fetch = record_clock();
}

void pump_add(struct pump *pump, struct probe *probe)
{
	if (pump->has_timeline)
		timeline_add(&pump->tree->timeline, &probe->stream);
	pump_announce(pump, probe);
}

void pump_drop(struct pump *pump, struct probe *probe)
{
	pump_announce(pump, probe);
	pump_catch_up(pump, NULL);
	timeline_remove(&pump->tree->timeline, &probe->stream);
}

void pump_open_timeline(struct pump *pump)
{
	pump->has_timeline = true;
	for (unsigned i = 0; i < pump->tree->probes->len; i++) {
		struct probe *probe = pump->tree->probes->pdata[i];

		if (probe->attachment)
			pump_add(pump, probe);
	}
}

void pump_close_timeline(struct pump *pump)
{
	struct timeline *timeline = &pump->tree->timeline;

	pump->has_timeline = false;
	timeline_destroy(timeline);
	timeline_init(timeline, pump->tree->limits.history);
}

static void sleep_or_wake(const struct pump *pump, struct probe *probe, bool has_heard,
			  uint64_t now)
{
	struct capture *capture = probe->attachment->capture;

	if (has_heard)
		probe->last_heard = now;
	if (has_heard && capture_is_asleep(capture)) {
		capture_sleep(capture, false);
	} else if (pump->hears_alarms && now > probe->last_heard + SILENCE_BEFORE_SLEEP &&
		   needs_looks(pump, probe)) {
		capture_sleep(capture, true);
		probe->is_asleep = false; /* one more look, for a hit that came just before */
	}
}

/* Returns how long the probe can wait for its next turn. */
static uint64_t serve(struct pump *pump, struct probe *probe, uint64_t now)
{
	struct stream *stream = &probe->stream;
	struct capture *capture = stream->source->capture;
	uint64_t before = stream->records;

	stream_drain(stream, now, (uint64_t)STEPS_PER_TURN * journal_step(&stream->journal));

	uint64_t records = stream->records - before;
	if (records) {
		stream_files_wake(&stream->journal);
		if (capture_may_miss(capture))
			janitor_mind_misses(pump->tree->janitor);
	}
	if (stream->source->breakpoints)
		overhead_rouse(pump->tree->overhead);
	probe->is_asleep = !records && !stream_holds_records(stream);
	if (probe->is_asleep || !is_recorder(probe))
		capture_watch(capture, pump->epoll, probe->number);
	sleep_or_wake(pump, probe, records, now);
	probe->backlog += records;
	if (stream->is_behind)
		return 0;

	/* Large batches are cheap, so it waits as long as the ring can take this rate. */
	bool has_crowd = probe->backlog >= FLOOD_RECORDS &&
			 journal_readers(&stream->journal) >= CROWD_READERS;
	uint64_t longest = has_crowd ? CROWD_INTERVAL : INTERVAL;
	uint64_t elapsed = MIN(now - MIN(probe->last_served, now), longest);
	uint64_t patience = elapsed * (capture_ring_size(capture) / RING_BYTES_PER_RECORD) /
			    (probe->backlog + 1);
	probe->last_served = now;
	probe->backlog = 0;
	return records ? CLAMP(patience, SHORTEST_INTERVAL, longest) : INTERVAL;
}

static bool any_awake(const struct pump *pump)
{
	for (unsigned i = 0; i < pump->tree->probes->len; i++)
		if (is_awake(pump, pump->tree->probes->pdata[i]))
			return true;
	return false;
}

static void take_turn(struct pump *pump, uint64_t now)
{
	struct tree *tree = pump->tree;
	uint64_t pause = CROWD_INTERVAL;

	/* To merge in time order, even the quiet probes must be known to be complete. */
	for (unsigned i = 0; i < tree->probes->len; i++) {
		struct probe *probe = tree->probes->pdata[i];

		if (pump->has_timeline ? is_wanted(pump, probe) : is_awake(pump, probe)) {
			uint64_t patience = serve(pump, probe, now);

			pause = MIN(pause, patience);
		}
	}
	if (pump->has_timeline) {
		timeline_merge(&tree->timeline);
		stream_files_wake(&tree->timeline.journal);
	}
	pump->last_fetch = now;
	pump->next_turn = now + pause;
}

/* The alarm does not say whose it is. */
static void hear_alarm(struct pump *pump)
{
	struct signalfd_siginfo alarm;

	if (read(pump->alarm, &alarm, sizeof(alarm)) < 0)
		return;
	for (unsigned i = 0; i < pump->tree->probes->len; i++) {
		struct probe *probe = pump->tree->probes->pdata[i];

		if (!probe->attachment || !capture_is_asleep(probe->attachment->capture))
			continue;
		probe->is_asleep = false;
		if (capture_hear_alarm(probe->attachment->capture))
			probe->last_heard = record_clock();
	}
	pump->next_turn = 0;
}

static void hear(struct pump *pump, const struct epoll_event *signals, int count)
{
	for (int i = 0; i < count; i++) {
		struct probe *probe = probe_by_number(pump->tree, signals[i].data.u64);

		if (signals[i].data.u64 == ALARM)
			hear_alarm(pump);
		if (!probe || !probe->attachment)
			continue;
		probe->is_asleep = false;
		pump->next_turn =
			is_recorder(probe) ? MIN(pump->next_turn, pump->last_fetch + INTERVAL) : 0;
	}
}

/* Returns the milliseconds to sleep for, or -1 for no limit. */
static int work(struct pump *pump)
{
	uint64_t now = record_clock();

	pump->is_idle = false;
	if (now >= pump->next_turn && any_awake(pump))
		take_turn(pump, now);
	pump->is_idle = !any_awake(pump);
	if (pump->is_idle)
		return -1;
	now = record_clock();
	return (int)((MAX(pump->next_turn, now) - now + MILLISECOND - 1) / MILLISECOND);
}

void pump_run(struct pump *pump)
{
	struct epoll_event signals[64];
	struct epoll_event alarm = {.events = EPOLLIN, .data.u64 = ALARM};
	int count = 0;

	/* Not before the daemon has forked: epoll hears the signals of the process that asked. */
	pump->hears_alarms = epoll_ctl(pump->epoll, EPOLL_CTL_ADD, pump->alarm, &alarm) == 0;
	for (;;) {
		lock_take(&pump->tree->lock);
		hear(pump, signals, count);
		bool is_stopping = pump->is_stopping;
		int timeout = work(pump);
		lock_release(&pump->tree->lock);
		if (is_stopping)
			return;
		count = epoll_wait(pump->epoll, signals, G_N_ELEMENTS(signals), timeout);
	}
}
