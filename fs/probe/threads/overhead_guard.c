#include "fs/probe/threads/overhead_guard.h"

#include "fs/probe/change.h"
#include "fs/probe/state/registry.h"
#include "fs/system/comm.h"

#include <poll.h>

#define PERIOD_MS 100
#define NEGLIGIBLE_LOAD 1e-4

/* Sites that take no more of a probe's share stay, whatever its others do. */
#define HARMLESS_PART 0.02

/* Shares of a CPU, for all probes together. */
struct cpu_usage {
	double load, rate; /* as in struct breakpoints */
	unsigned probes;   /* that have a part in it */
};

/* No usage for a probe that cannot have idle hits now. Needs either of its locks. */
static struct cpu_usage usage_of(const struct probe *probe)
{
	const struct attachment *attachment = probe->attachment;
	struct cpu_usage usage = {0};

	if (!attachment || !probe->is_enabled || attachment->is_taken_out)
		return usage;
	for (unsigned i = 0; i < attachment->guarded_count; i++) {
		usage.load += attachment->guarded[i].breakpoints->load;
		usage.rate += attachment->guarded[i].breakpoints->rate;
	}
	usage.probes = usage.load > NEGLIGIBLE_LOAD;
	return usage;
}

static void take_reading(const struct guarded_point *point, uint64_t uprobe_cost)
{
	uint64_t begun = record_clock();
	g_autofree uint64_t *hits = capture_count_idle_hits(point->capture);
	bool is_in_program = point->breakpoints->plan->kind == PLAN_PROGRAM;
	struct idle_reading reading = {
		.hits = hits,
		.hit_cost =
			(is_in_program ? uprobe_cost : 0) ?: capture_kprobe_cost(point->capture),
		.begun = begun,
		.ended = record_clock(),
	};

	breakpoints_measure(point->breakpoints, &reading);
}

/* A probe that is off is read too, or its last hits would keep the guard awake. */
static void measure(struct probe *probe, struct cpu_usage *usage)
{
	HOLD(probe);
	const struct attachment *attachment = probe->attachment;

	for (unsigned i = 0; attachment && i < attachment->guarded_count; i++)
		take_reading(&attachment->guarded[i], attachment->uprobe_cost);

	struct cpu_usage own = usage_of(probe);
	usage->load += own.load;
	usage->rate += own.rate;
	usage->probes += own.probes;
}

static bool is_over_share(struct probe *probe, const struct cpu_usage *usage, double budget)
{
	HOLD(probe);
	return usage_of(probe).load > budget / usage->probes;
}

/* What the probe has to do without; NULL if it has been changed meanwhile. */
static bool *choose(struct probe *probe, const struct cpu_usage *usage, double budget)
{
	HOLD(probe);
	if (usage_of(probe).load <= 0)
		return NULL;

	/* A hit that went unseen could leave a span's start to a later end. */
	const struct plan *plan = probe->settings.plan;
	if (plan->start)
		return memset(g_new(bool, plan->sites->len), true, plan->sites->len);

	/* A target that the traps have held back will hit the remaining sites that much more. */
	double rate = MAX(usage->load, usage->rate);
	double kept = budget * MAX(1 - rate, 0) / rate;
	double harmless = HARMLESS_PART * budget / usage->probes;
	const struct breakpoints *breakpoints = probe->attachment->guarded[0].breakpoints;

	return breakpoints_choose(breakpoints, MAX(breakpoints->load * kept, harmless));
}

static void cut_back(struct probe *probe, const struct cpu_usage *usage, double budget)
{
	if (!is_over_share(probe, usage, budget))
		return;

	/* Another change is not waited for: it gives the probe a new attachment, or none. */
	owned(change_lock) changing = change_lock_try(&probe->changing, TO_CHANGE, true);
	g_autofree bool *omitted = changing ? choose(probe, usage, budget) : NULL;
	if (omitted)
		probe_take_out(probe, omitted);
}

/* Returns whether there is anything to watch. */
static bool keep_to_budget(struct probe_set *set)
{
	double budget = (double)set->limits.overhead / 100;
	owned(probe_list) list = registry_list(set->registry);
	struct cpu_usage usage = {0};

	for (unsigned i = 0; i < list->count; i++)
		measure(list->probes[i], &usage);
	for (unsigned i = 0; usage.load > budget && i < list->count; i++)
		cut_back(list->probes[i], &usage, budget);
	return usage.load > NEGLIGIBLE_LOAD;
}

/* False once it is to stop. */
static bool wait_for_turn(const struct probe_set *set, bool is_watching)
{
	struct pollfd waits[] = {{set->stop, POLLIN, 0},
				 {engine_idle_signal(set->engine), POLLIN, 0}};

	poll(waits, 1, PERIOD_MS);
	if (!is_watching)
		poll(waits, G_N_ELEMENTS(waits), -1);
	return !waits[0].revents;
}

static gpointer watch_overhead(gpointer data)
{
	struct probe_set *set = data;

	for (bool is_watching = false; wait_for_turn(set, is_watching);)
		is_watching = keep_to_budget(set);
	return NULL;
}

GThread *overhead_guard_start(struct probe_set *set)
{
	return g_thread_new(DAEMON_COMM, watch_overhead, set);
}
