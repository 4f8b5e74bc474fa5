#include "fs/probe/threads/overhead_guard.h"

#include "fs/probe/change.h"
#include "fs/probe/state/announce.h"
#include "fs/probe/state/registry.h"
#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define PERIOD_MS 100
#define NEGLIGIBLE_LOAD 1e-4

/* Sites that take no more of a probe's share stay, whatever its others do. */
#define HARMLESS_PART 0.02

struct overhead_guard {
	struct probe_set *set;
	int bell;
	_Atomic bool was_rung; /* since the last turn */
};

/* Shares of a CPU, for all probes together. */
struct cpu_usage {
	double load, rate; /* as in struct breakpoints */
	unsigned probes;   /* that have a part in it */
};

struct overhead_guard *overhead_guard_new(struct probe_set *set, GError **error)
{
	int bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);

	if (bell < 0) {
		refuse_from_kernel(error, errno, "wait for events");
		return NULL;
	}

	struct overhead_guard *guard = g_new0(struct overhead_guard, 1);
	guard->set = set;
	guard->bell = bell;
	return guard;
}

void overhead_guard_free(struct overhead_guard *guard)
{
	close(guard->bell);
	g_free(guard);
}

void overhead_guard_wake(struct overhead_guard *guard)
{
	if (!atomic_exchange(&guard->was_rung, true))
		eventfd_write(guard->bell, 1);
}

/* NULL for a probe that cannot have idle hits now. Needs either of its locks. */
static struct breakpoints *guarded(const struct probe *probe)
{
	const struct attachment *attachment = probe->attachment;

	return attachment && probe->is_enabled && !attachment->is_taken_out
		       ? attachment->source.breakpoints
		       : NULL;
}

/* Only a process's scope keeps a uprobe out of other processes. */
static bool traps_outside_scope(struct probe *probe)
{
	HOLD(probe);
	const struct scope *scope = probe->settings.scope;

	return guarded(probe) && scope &&
	       (!scope->pid || probe->settings.plan->kind == PLAN_KERNEL);
}

/* Returns whether the probe has hits that leave no record. */
static bool count_outside_scope(struct probe *probe)
{
	if (!traps_outside_scope(probe))
		return false;

	owned(change_lock) changing = change_lock_try(&probe->changing, TO_INSPECT, true);
	if (changing && traps_outside_scope(probe)) {
		g_autofree uint64_t *hits = capture_count_hits(probe->attachment->capture);
		HOLD(probe);

		probe_catch_up(probe);
		breakpoints_count_unrecorded(guarded(probe), hits);
	}
	return true;
}

static void measure(struct probe *probe, struct cpu_usage *usage)
{
	HOLD(probe);
	struct breakpoints *breakpoints = guarded(probe);

	if (!breakpoints)
		return;
	breakpoints_measure(breakpoints, record_clock());
	usage->load += breakpoints->load;
	usage->rate += breakpoints->rate;
	usage->probes += breakpoints->load > NEGLIGIBLE_LOAD;
}

static bool is_over_share(struct probe *probe, const struct cpu_usage *usage, double budget)
{
	HOLD(probe);
	return guarded(probe) && guarded(probe)->load > budget / usage->probes;
}

/* What the probe has to do without; NULL if it has been changed meanwhile. */
static bool *choose(struct probe *probe, const struct cpu_usage *usage, double budget)
{
	HOLD(probe);
	const struct breakpoints *breakpoints = guarded(probe);

	if (!breakpoints || breakpoints->load <= 0)
		return NULL;

	/* A target that the traps have held back will hit the remaining sites that much more. */
	double rate = MAX(usage->load, usage->rate);
	double kept = budget * MAX(1 - rate, 0) / rate;
	double harmless = HARMLESS_PART * budget / usage->probes;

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
	bool has_to_ask = false;

	for (unsigned i = 0; i < list->count; i++)
		has_to_ask |= count_outside_scope(list->probes[i]);
	for (unsigned i = 0; i < list->count; i++)
		measure(list->probes[i], &usage);
	for (unsigned i = 0; usage.load > budget && i < list->count; i++)
		cut_back(list->probes[i], &usage, budget);
	return has_to_ask || usage.load > NEGLIGIBLE_LOAD;
}

/* False once it is to stop. */
static bool wait_for_turn(struct overhead_guard *guard, bool is_watching)
{
	struct pollfd waits[] = {{guard->set->stop, POLLIN, 0}, {guard->bell, POLLIN, 0}};
	eventfd_t rings;

	poll(waits, 1, PERIOD_MS);
	if (!is_watching)
		poll(waits, G_N_ELEMENTS(waits), -1);
	eventfd_read(guard->bell, &rings);
	guard->was_rung = false;
	return !waits[0].revents;
}

static gpointer watch_overhead(gpointer data)
{
	struct overhead_guard *guard = data;

	for (bool is_watching = false; wait_for_turn(guard, is_watching);)
		is_watching = keep_to_budget(guard->set);
	return NULL;
}

GThread *overhead_guard_start(struct overhead_guard *guard)
{
	return g_thread_new(DAEMON_COMM, watch_overhead, guard);
}
