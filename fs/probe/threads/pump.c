/*
 * Waking for each record would cost the target and the daemon more than the record does, and waking
 * on a timer would cost an idle machine. So the pump sleeps on the rings' wake-ups while no events
 * flow, and takes turns a short time apart while they do. It leaves alone a probe that nobody
 * follows or counts, or whose readers have all fallen behind: that probe's ring is a flight
 * recorder.
 *
 * In a turn each probe gets a bounded amount of work, under its own lock alone. That lock serves in
 * order of arrival, so a request gets in between any two turns of a flood.
 */
#include "fs/probe/threads/pump.h"

#include "fs/probe/state/announce.h"
#include "fs/probe/state/registry.h"
#include "fs/probe/state/subscriber.h"
#include "fs/probe/state/timeline.h"
#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>

#define MILLISECOND UINT64_C(1000000)
#define SHORTEST_INTERVAL MILLISECOND

/* A turn costs a reply for each reader, so a crowd gets a flood in fewer and larger parts. */
#define CROWD_INTERVAL (2 * PUMP_INTERVAL)
#define CROWD_READERS 4
#define FLOOD_RECORDS 256 /* in one turn */

#define RING_BYTES_PER_RECORD 512 /* a turn is due when a ring is about an eighth full */
#define STEPS_PER_TURN 16
#define SILENCE_BEFORE_SLEEP (250 * MILLISECOND)

/* The keys in the epoll set; a probe's is its number. */
#define BELL 0
#define ALARM UINT64_MAX
#define STOP (UINT64_MAX - 1)

/* Only its own thread uses this. */
struct pump {
	struct probe_set *set;
	struct chores *chores;
	struct overhead_guard *guard;
	int epoll;
	int alarm;
	bool hears_alarms;
	uint64_t next_turn; /* not before this */

	/* As they were at the last look. */
	bool has_timeline;
	bool timeline_is_followed;
};

void pump_free(struct pump *pump)
{
	owned_close(&pump->epoll);
	owned_close(&pump->alarm);
	g_free(pump);
}

static bool listen_to(const struct pump *pump, int descriptor, uint32_t events, uint64_t key)
{
	return epoll_ctl(pump->epoll, EPOLL_CTL_ADD, descriptor,
			 &(struct epoll_event){.events = events, .data.u64 = key}) == 0;
}

struct pump *pump_new(struct probe_set *set, struct chores *chores, struct overhead_guard *guard,
		      GError **error)
{
	struct pump *pump = g_new(struct pump, 1);
	sigset_t alarms;

	sigemptyset(&alarms);
	sigaddset(&alarms, CAPTURE_ALARM);

	*pump = (struct pump){.set = set, .chores = chores, .guard = guard};
	pump->epoll = epoll_create1(EPOLL_CLOEXEC);
	pump->alarm = signalfd(-1, &alarms, SFD_NONBLOCK | SFD_CLOEXEC);
	if (pump->alarm >= 0 && listen_to(pump, set->pump_bell, EPOLLIN | EPOLLET, BELL) &&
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

/* A ring that wakes only when it fills has to be looked at for as long as somebody follows it. */
static bool needs_polling(const struct pump *pump, const struct probe *probe)
{
	return capture_needs_polling(probe->attachment->capture) && probe->is_enabled &&
	       is_followed(pump, probe);
}

static bool has_work(const struct pump *pump, const struct probe *probe)
{
	return is_wanted(pump, probe) && (!probe->is_quiet || needs_polling(pump, probe));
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
		   needs_polling(pump, probe)) {
		capture_sleep(capture, true);
		probe->is_quiet = false; /* one more look, for a hit that came just before */
	}
}

/* Large batches are cheap, so a probe waits for as long as its ring can take the present rate. */
static uint64_t patience_of(const struct probe *probe, uint64_t now)
{
	bool has_crowd = probe->backlog >= FLOOD_RECORDS &&
			 journal_readers(&probe->stream.journal) >= CROWD_READERS;
	uint64_t longest = has_crowd ? CROWD_INTERVAL : PUMP_INTERVAL;
	uint64_t elapsed = MIN(now - MIN(probe->last_served, now), longest);
	uint64_t room = capture_ring_size(probe->attachment->capture) / RING_BYTES_PER_RECORD;

	return CLAMP(elapsed * room / (probe->backlog + 1), SHORTEST_INTERVAL, longest);
}

/* Returns how long the probe can wait for its next turn. */
static uint64_t serve(struct pump *pump, struct probe *probe, uint64_t now)
{
	struct stream *stream = &probe->stream;
	struct capture *capture = probe->attachment->capture;
	uint64_t before = stream->records;

	stream_drain(stream, now, (uint64_t)STEPS_PER_TURN * journal_step(&stream->journal));

	uint64_t records = stream->records - before;
	if (records) {
		subscribers_wake(&stream->journal, false);
		if (capture_may_miss(capture))
			chores_schedule_misses(pump->chores);
	}
	if (probe->attachment->source.breakpoints)
		overhead_guard_wake(pump->guard);
	probe->is_quiet = !records && !stream_holds_records(stream);
	if (probe->is_quiet || !capture_is_recorder(capture))
		capture_watch(capture, pump->epoll, probe->number);
	sleep_or_wake(pump, probe, records, now);
	probe->backlog += records;
	if (stream->is_behind)
		return 0;

	uint64_t patience = records ? patience_of(probe, now) : PUMP_INTERVAL;
	probe->last_served = now;
	probe->backlog = 0;
	return patience;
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
		probe->needs_pump = has_work(pump, probe);
		if (probe->needs_pump)
			return true;
	}
	return false;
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
		/* To merge in time order, even the quiet probes must be known to be complete. */
		if (pump->has_timeline ? is_wanted(pump, probe) : has_work(pump, probe)) {
			uint64_t patience = serve(pump, probe, now);

			pause = MIN(pause, patience);
		}
		probe->needs_pump = has_work(pump, probe);
	}
	if (pump->has_timeline)
		timeline_merge(pump->set->timeline);
	pump->set->last_drain = now;
	pump->next_turn = now + pause;
}

static void note_wakeup(struct probe *probe)
{
	probe->is_quiet = false;
	probe->needs_pump = true;
}

/* The alarm does not say whose it is. */
static void hear_alarm(struct pump *pump, const struct probe_list *list)
{
	struct signalfd_siginfo alarm;

	if (read(pump->alarm, &alarm, sizeof(alarm)) < 0)
		return;
	for (unsigned i = 0; i < list->count; i++) {
		struct probe *probe = list->probes[i];
		HOLD(probe);

		if (!probe->attachment || !capture_is_asleep(probe->attachment->capture))
			continue;
		note_wakeup(probe);
		if (capture_hear_alarm(probe->attachment->capture))
			probe->last_heard = record_clock();
	}
	pump->next_turn = 0;
}

static void hear_probe(struct pump *pump, struct probe *probe)
{
	HOLD(probe);
	uint64_t soon = pump->set->last_drain + PUMP_INTERVAL;

	if (!probe->attachment)
		return;
	note_wakeup(probe);
	pump->next_turn =
		capture_is_recorder(probe->attachment->capture) ? MIN(pump->next_turn, soon) : 0;
}

/* False once it is to stop. */
static bool hear(struct pump *pump, const struct epoll_event *wakeups, int count)
{
	owned(probe_list) list = registry_list(pump->set->registry);

	for (int i = 0; i < count; i++) {
		uint64_t key = wakeups[i].data.u64;

		if (key == STOP)
			return false;
		if (key == ALARM)
			hear_alarm(pump, list);
		for (unsigned j = 0; j < list->count; j++)
			if (list->probes[j]->number == key)
				hear_probe(pump, list->probes[j]);
	}
	return true;
}

/* Returns the milliseconds to sleep for, or -1 for no limit. */
static int work(struct pump *pump)
{
	pump->set->pump_is_idle = false;
	if (record_clock() >= pump->next_turn && any_has_work(pump))
		take_turn(pump, record_clock());

	/* Set before the look, so that whoever brings work too late for that rings the bell. */
	pump->set->pump_is_idle = true;
	if (!any_has_work(pump))
		return -1;
	pump->set->pump_is_idle = false;

	uint64_t now = record_clock();
	return (int)((MAX(pump->next_turn, now) - now + MILLISECOND - 1) / MILLISECOND);
}

static gpointer run_pump(gpointer data)
{
	struct pump *pump = data;
	struct epoll_event wakeups[64];

	/* Not before the daemon has forked: epoll hears the signals of the process that asked. */
	pump->hears_alarms = listen_to(pump, pump->alarm, EPOLLIN, ALARM);
	for (int count = 0; hear(pump, wakeups, count);)
		count = epoll_wait(pump->epoll, wakeups, G_N_ELEMENTS(wakeups), work(pump));
	return NULL;
}

GThread *pump_start(struct pump *pump)
{
	return g_thread_new(DAEMON_COMM, run_pump, pump);
}
