#include "fs/engine/misses/kprobe_misses.h"

#include "fs/engine/bpf/counters.h"
#include "fs/engine/bpf/load.h"
#include "fs/engine/misses/fault_sources.h"
#include "fs/engine/misses/hit_counts.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>

struct event_tally {
	int64_t surplus_at_start; /* of hits over runs */
	uint64_t skips_at_start;
	int64_t skipped;
	uint64_t unhandled;
};

struct probe_tally {
	uint64_t missed; /* as last read */
	uint64_t epoch;	 /* of fault_sources_epoch, just before that */
};

struct kprobe_misses {
	const struct dynamic_events *dynamic_events;
	struct counters *runs;
	struct event_tally *events;
	GArray *probes;		       /* struct probe_tally, as hit_counts_read orders them */
	struct fault_sources *sources; /* NULL if the kernel counts no faults as misses */
	bool has_start;		       /* kprobe_profile could be read then */
};

struct kprobe_misses *kprobe_misses_new(const struct dynamic_events *dynamic_events,
					bool walks_user_stack, GError **error)
{
	const GPtrArray *events = dynamic_events->events;
	struct counters *runs =
		counters_new("runs", events->len, dynamic_events->engine->cpus, error);

	if (!runs)
		return NULL;

	struct kprobe_misses *misses = g_new(struct kprobe_misses, 1);
	*misses = (struct kprobe_misses){
		.dynamic_events = dynamic_events,
		.runs = runs,
		.events = g_new0(struct event_tally, events->len),
		.probes = g_array_new(FALSE, TRUE, sizeof(struct probe_tally)),
		.sources = fault_sources_add(dynamic_events, walks_user_stack),
	};
	for (unsigned i = 0; i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];

		g_array_set_size(misses->probes, misses->probes->len + event->defined->len);
	}
	return misses;
}

void kprobe_misses_free(struct kprobe_misses *misses)
{
	g_clear_pointer(&misses->sources, fault_sources_remove);
	g_array_unref(misses->probes);
	g_free(misses->events);
	counters_free(misses->runs);
	g_free(misses);
}

void emit_kprobe_run(struct code *code, const struct kprobe_misses *misses,
		     const struct kernel_event *event)
{
	code_comment(code, "count the run");
	emit_count(code, misses->runs, event->index);
}

static uint64_t epoch_of(const struct kprobe_misses *misses, const struct kernel_event *event,
			 unsigned probe)
{
	const struct kernel_probe *each = event->defined->pdata[probe];

	return misses->sources ? fault_sources_epoch(each->place) : FIRST_EPOCH;
}

static uint64_t *read_epochs(const struct kprobe_misses *misses)
{
	const GPtrArray *events = misses->dynamic_events->events;
	uint64_t *epochs = g_new(uint64_t, misses->probes->len);

	for (unsigned i = 0, row = 0; i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];

		for (unsigned j = 0; j < event->defined->len; j++)
			epochs[row++] = epoch_of(misses, event, j);
	}
	return epochs;
}

/* Adds to each event's `unhandled`, and returns the hits of each as a new array; or NULL. */
static int64_t *read_profile(struct kprobe_misses *misses)
{
	const GPtrArray *events = misses->dynamic_events->events;
	g_autofree uint64_t *epochs = read_epochs(misses);
	g_autofree struct hit_counts *counts = hit_counts_read(misses->dynamic_events);
	int64_t *hits = counts ? g_new0(int64_t, events->len) : NULL;

	for (unsigned i = 0, row = 0; counts && i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];

		for (unsigned j = 0; j < event->defined->len; j++, row++) {
			struct probe_tally *last =
				&g_array_index(misses->probes, struct probe_tally, row);

			/* The kernel's count has no lock, so it can slip back. */
			uint64_t missed = MAX(counts[row].missed, last->missed);

			if (last->epoch && last->epoch == epoch_of(misses, event, j))
				misses->events[i].unhandled += missed - last->missed;
			*last = (struct probe_tally){missed, epochs[row]};
			hits[i] += (int64_t)counts[row].hits;
		}
	}
	return hits;
}

/*
 * A kprobe is hit from when its perf event is opened, which is before it has a program. With the
 * runs read first, the surplus of hits is not put too low.
 */
void kprobe_misses_start(struct kprobe_misses *misses)
{
	const GPtrArray *events = misses->dynamic_events->events;
	g_autofree int64_t *runs = g_new(int64_t, events->len);

	for (unsigned i = 0; i < events->len; i++)
		runs[i] = (int64_t)counters_read(misses->runs, i);

	g_autofree int64_t *hits = read_profile(misses);
	misses->has_start = hits;
	for (unsigned i = 0; hits && i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];

		misses->events[i] = (struct event_tally){
			.surplus_at_start = hits[i] - runs[i],
			.skips_at_start = program_skips(event->program),
		};
	}
}

/*
 * Raises each event's `skipped` to the hits that lack a run, less `under_way`. Returns whether more
 * than that lack one.
 */
static bool raise_skipped(struct kprobe_misses *misses, const int64_t *hits, unsigned under_way)
{
	bool has_more = false;

	for (unsigned i = 0; i < misses->dynamic_events->events->len; i++) {
		struct event_tally *tally = &misses->events[i];
		int64_t surplus =
			hits[i] - (int64_t)counters_read(misses->runs, i) - tally->surplus_at_start;

		tally->skipped = MAX(tally->skipped, surplus - under_way);
		has_more |= surplus > tally->skipped;
	}
	return has_more;
}

/* Newer kernels count the skips, which is exact even while the probe is busy. */
static void take_kernel_skips(struct kprobe_misses *misses)
{
	for (unsigned i = 0; i < misses->dynamic_events->events->len; i++) {
		const struct kernel_event *event = misses->dynamic_events->events->pdata[i];
		struct event_tally *tally = &misses->events[i];
		int64_t skips = (int64_t)(program_skips(event->program) - tally->skips_at_start);

		tally->skipped = MAX(tally->skipped, skips);
	}
}

/* A kprobe's handler cannot be preempted, so none outlasts a grace period of RCU. */
static bool wait_for_handlers(void)
{
	return syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) == 0;
}

/*
 * A graph's callees are skipped where a BPF program or an interrupt of one calls them, which is in
 * no tree. A return that finds no room shows in its tree.
 */
static bool is_of_callees(const struct kernel_event *event)
{
	return ((const struct kernel_probe *)event->probes->pdata[0])->place->graph == GRAPH_CALLEE;
}

/* What makes a call's beginning be missed mostly does so for its end too, and that is one call. */
static uint64_t add_up(const struct kprobe_misses *misses)
{
	const struct dynamic_events *dynamic_events = misses->dynamic_events;
	uint64_t of_kind[EVENT_HITS + 1] = {0};

	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		if (!is_of_callees(event))
			of_kind[event->kind] +=
				misses->events[i].skipped + misses->events[i].unhandled;
	}

	uint64_t ends = of_kind[EVENT_RETURNS] + of_kind[EVENT_CALL_ENDS];
	return plan_pairs_calls(dynamic_events->plan) ? MAX(of_kind[EVENT_HITS], ends)
						      : of_kind[EVENT_HITS] + ends;
}

/* The kernel counts a hit before it runs the program, and each CPU may be between the two. */
uint64_t kprobe_misses_count(struct kprobe_misses *misses)
{
	if (!misses->has_start) {
		kprobe_misses_start(misses);
		return 0;
	}
	take_kernel_skips(misses);

	g_autofree int64_t *hits = read_profile(misses);
	if (hits && raise_skipped(misses, hits, misses->dynamic_events->engine->cpus) &&
	    wait_for_handlers())
		raise_skipped(misses, hits, 0);
	return add_up(misses);
}
