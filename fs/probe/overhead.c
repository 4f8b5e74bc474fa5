#include "fs/probe/overhead.h"

#include "fs/probe/probe.h"
#include "fs/probe/pump.h"

#define PERIOD_US 100000
#define NEGLIGIBLE_LOAD 1e-4

/* Sites that take no more of a probe's share stay, whatever its others do. */
#define HARMLESS_PART 0.02

struct overhead {
	struct tree *tree;
	GMutex mutex; /* guards the rest, and is taken last */
	GCond changed;
	bool is_roused;
	bool is_stopping;
};

/* Shares of a CPU, for all probes together. */
struct usage {
	double load, rate; /* as in struct breakpoints */
	unsigned probes;   /* that have a part in it */
};

struct overhead *overhead_new(struct tree *tree)
{
	struct overhead *overhead = g_new0(struct overhead, 1);

	overhead->tree = tree;
	g_mutex_init(&overhead->mutex);
	g_cond_init(&overhead->changed);
	return overhead;
}

void overhead_free(struct overhead *overhead)
{
	g_mutex_clear(&overhead->mutex);
	g_cond_clear(&overhead->changed);
	g_free(overhead);
}

static void set_flag(struct overhead *overhead, bool *flag)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&overhead->mutex);

	if (!*flag)
		g_cond_signal(&overhead->changed);
	*flag = true;
}

void overhead_rouse(struct overhead *overhead)
{
	set_flag(overhead, &overhead->is_roused);
}

void overhead_stop(struct overhead *overhead)
{
	set_flag(overhead, &overhead->is_stopping);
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
static bool traps_outside_scope(const struct probe *probe)
{
	const struct scope *scope = probe->settings.scope;

	return guarded(probe) && scope &&
	       (!scope->pid || probe->settings.plan->kind == PLAN_KERNEL);
}

/* Returns whether the probe has hits that leave no record. */
static bool count_outside_scope(struct probe *probe)
{
	lock_take(&probe->tree->lock);
	bool traps = traps_outside_scope(probe);
	lock_release(&probe->tree->lock);

	g_autoptr(GMutexLocker) inspecting = traps ? g_mutex_locker_new(&probe->inspecting) : NULL;
	if (!traps || !g_mutex_trylock(&probe->changing))
		return traps;
	if (traps_outside_scope(probe)) {
		g_autofree uint64_t *hits = capture_count_hits(probe->attachment->capture);
		HOLD(probe->tree);

		pump_catch_up(probe->tree->pump, probe);
		breakpoints_count_unrecorded(guarded(probe), hits);
	}
	g_mutex_unlock(&probe->changing);
	return true;
}

static struct usage measure(struct tree *tree)
{
	HOLD(tree);
	struct usage usage = {0};

	for (unsigned i = 0; i < tree->probes->len; i++) {
		struct breakpoints *breakpoints = guarded(tree->probes->pdata[i]);

		if (!breakpoints)
			continue;
		breakpoints_measure(breakpoints, record_clock());
		usage.load += breakpoints->load;
		usage.rate += breakpoints->rate;
		usage.probes += breakpoints->load > NEGLIGIBLE_LOAD;
	}
	return usage;
}

static bool is_over_share(struct probe *probe, const struct usage *usage, double budget)
{
	HOLD(probe->tree);

	return guarded(probe) && guarded(probe)->load > budget / usage->probes;
}

/* What the probe has to do without; NULL if it has been changed meanwhile. */
static bool *choose(struct probe *probe, const struct usage *usage, double budget)
{
	HOLD(probe->tree);
	const struct breakpoints *breakpoints = guarded(probe);

	if (!breakpoints || breakpoints->load <= 0)
		return NULL;

	/* A target that the traps have held back will hit the remaining sites that much more. */
	double rate = MAX(usage->load, usage->rate);
	double kept = budget * MAX(1 - rate, 0) / rate;
	double harmless = HARMLESS_PART * budget / usage->probes;

	return breakpoints_choose(breakpoints, MAX(breakpoints->load * kept, harmless));
}

/* False if the probe is being changed, which gives it a new attachment or none. A look is waited
 * for.
 */
static bool try_lock(struct probe *probe)
{
	g_autoptr(GMutexLocker) inspecting = g_mutex_locker_new(&probe->inspecting);

	return g_mutex_trylock(&probe->changing);
}

static void cut_back(struct probe *probe, const struct usage *usage, double budget)
{
	if (!is_over_share(probe, usage, budget) || !try_lock(probe))
		return;

	g_autofree bool *omitted = choose(probe, usage, budget);
	if (omitted)
		probe_take_out(probe, omitted);
	g_mutex_unlock(&probe->changing);
}

/* Returns whether there is anything to watch. */
static bool keep_to_budget(struct tree *tree)
{
	double budget = (double)tree->limits.overhead / 100;
	g_autoptr(GPtrArray) probes = probes_copy(tree);
	bool has_to_ask = false;

	for (unsigned i = 0; i < probes->len; i++)
		has_to_ask |= count_outside_scope(probes->pdata[i]);

	struct usage usage = measure(tree);
	for (unsigned i = 0; usage.load > budget && i < probes->len; i++)
		cut_back(probes->pdata[i], &usage, budget);
	return has_to_ask || usage.load > NEGLIGIBLE_LOAD;
}

/* False once it is to stop. */
static bool wait_for_turn(struct overhead *overhead, bool is_watching)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&overhead->mutex);
	gint64 end = g_get_monotonic_time() + PERIOD_US;

	while (!overhead->is_stopping &&
	       g_cond_wait_until(&overhead->changed, &overhead->mutex, end))
		;
	while (!overhead->is_stopping && !is_watching && !overhead->is_roused)
		g_cond_wait(&overhead->changed, &overhead->mutex);
	overhead->is_roused = false;
	return !overhead->is_stopping;
}

void overhead_run(struct overhead *overhead)
{
	for (bool is_watching = false; wait_for_turn(overhead, is_watching);)
		is_watching = keep_to_budget(overhead->tree);
}
