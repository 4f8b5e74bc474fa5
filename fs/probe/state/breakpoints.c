/* A load is idle hits times the cost of one, as a share of a CPU, in a moving average. */
#include "fs/probe/state/breakpoints.h"

#include <math.h>
#include <string.h>

/* A steady load is measured to within 2% in four of these, and a brief one counts for little. */
#define LOAD_TIME_CONSTANT_NS 4e8
#define MOST_NAMES 100

static const struct site *site_at(const struct plan *plan, unsigned index)
{
	return plan->sites->pdata[index];
}

struct breakpoints *breakpoints_new(struct plan *plan, const bool *omitted,
				    const unsigned *first_sites, uint64_t now)
{
	struct breakpoints *breakpoints = g_new0(struct breakpoints, 1);
	unsigned count = plan->sites->len;

	breakpoints->plan = plan_ref(plan);
	breakpoints->each = g_new0(struct breakpoint, count);
	breakpoints->omitted =
		omitted ? g_memdup2(omitted, count * sizeof(bool)) : g_new0(bool, count);
	breakpoints->measured_at = now;
	for (unsigned i = 0; i < count; i++)
		breakpoints->each[i].sites = g_array_new(FALSE, FALSE, sizeof(unsigned));
	for (unsigned i = 0; i < count; i++)
		if (!breakpoints->omitted[i])
			g_array_append_val(breakpoints->each[first_sites[i]].sites, i);
	return breakpoints;
}

void breakpoints_free(struct breakpoints *breakpoints)
{
	for (unsigned i = 0; i < breakpoints->plan->sites->len; i++)
		g_array_unref(breakpoints->each[i].sites);
	g_free(breakpoints->each);
	g_free(breakpoints->omitted);
	plan_unref(breakpoints->plan);
	g_free(breakpoints);
}

/*
 * The guard can be held up while it reads. So the hits are spread over the longest time that they
 * can have taken, and a load is never overstated.
 */
void breakpoints_measure(struct breakpoints *breakpoints, const struct idle_reading *reading)
{
	double elapsed = (double)(reading->ended - breakpoints->measured_at + 1);
	double kept = exp(-elapsed / LOAD_TIME_CONSTANT_NS);

	breakpoints->measured_at = reading->begun;
	breakpoints->load = breakpoints->rate = 0;
	for (unsigned i = 0; i < breakpoints->plan->sites->len; i++) {
		struct breakpoint *breakpoint = &breakpoints->each[i];
		double hits = (double)(reading->hits[i] - breakpoint->idle_hits);
		double rate = hits * (double)reading->hit_cost / elapsed;

		breakpoint->idle_hits = reading->hits[i];
		breakpoint->load = kept * breakpoint->load + (1 - kept) * rate;
		breakpoints->load += breakpoint->load;
		breakpoints->rate += rate;
	}
}

static bool follows_tail_call(const struct site *site)
{
	return site->is_in_callee || site->role == SITE_TAIL;
}

static bool has_own_return(const struct plan *plan, const char *function)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = site_at(plan, i);

		if (site->role != SITE_CALL_BEGIN && !site_is_auxiliary(site->role) &&
		    !site->is_in_callee && strcmp(site->function, function) == 0)
			return true;
	}
	return false;
}

/*
 * A function's returns after a tail call go together: a frame that one of them did not close would
 * pass for the function's at another.
 */
static void omit(const struct plan *plan, const struct site *idle, bool *omitted)
{
	bool goes_whole = !follows_tail_call(idle) || idle->graph == GRAPH_CALLEE ||
			  !has_own_return(plan, idle->function);

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = site_at(plan, i);

		if (follows_tail_call(idle) || idle->frame || idle->graph)
			omitted[i] |= (goes_whole || follows_tail_call(site)) &&
				      site->graph == idle->graph &&
				      strcmp(site->function, idle->function) == 0;
		else
			omitted[i] |= site->copy == idle->copy;
	}
}

static bool is_needed(const struct breakpoint *breakpoint, const bool *omitted)
{
	for (unsigned i = 0; i < breakpoint->sites->len; i++)
		if (!omitted[g_array_index(breakpoint->sites, unsigned, i)])
			return true;
	return false;
}

/* Of those that are still needed; NULL if together they take no more than `load`. */
static const struct breakpoint *costliest(const struct breakpoints *breakpoints,
					  const bool *omitted, double load)
{
	const struct breakpoint *found = NULL;
	double sum = 0;

	for (unsigned i = 0; i < breakpoints->plan->sites->len; i++) {
		const struct breakpoint *breakpoint = &breakpoints->each[i];

		if (breakpoint->load <= 0 || !is_needed(breakpoint, omitted))
			continue;
		sum += breakpoint->load;
		if (!found || breakpoint->load > found->load)
			found = breakpoint;
	}
	return sum > load ? found : NULL;
}

/* A graph's callees are of no use without the function itself. */
static bool keeps_own_site(const struct plan *plan, const bool *omitted)
{
	for (unsigned i = 0; plan_has_own_site(plan, i); i++)
		if (!omitted[i])
			return true;
	return false;
}

bool *breakpoints_choose(const struct breakpoints *breakpoints, double load)
{
	const struct plan *plan = breakpoints->plan;
	bool *omitted = g_memdup2(breakpoints->omitted, plan->sites->len * sizeof(bool));

	for (const struct breakpoint *next; (next = costliest(breakpoints, omitted, load));) {
		for (unsigned i = 0; i < next->sites->len; i++) {
			unsigned index = g_array_index(next->sites, unsigned, i);

			if (!omitted[index])
				omit(plan, site_at(plan, index), omitted);
		}
	}
	return keeps_own_site(plan, omitted) ? omitted : memset(omitted, true, plan->sites->len);
}

static void add_names(GString *text, const char *label, const GPtrArray *names)
{
	for (unsigned i = 0; i < MIN(names->len, MOST_NAMES); i++)
		g_string_append_printf(text, "%s%s%s", i || text->len ? ", " : "", i ? "" : label,
				       (const char *)names->pdata[i]);
	if (names->len > MOST_NAMES)
		g_string_append_printf(text, " and %u more", names->len - MOST_NAMES);
}

char *plan_describe_omitted(const struct plan *plan, const bool *omitted)
{
	enum {
		HAS_KEPT = 1,
		HAS_LOST_TAIL = 2,
		HAS_LOST_OTHER = 4
	};
	g_autoptr(GHashTable) fates = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) whole = g_ptr_array_new();
	g_autoptr(GPtrArray) copies = g_ptr_array_new();
	g_autoptr(GPtrArray) tails = g_ptr_array_new();
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = site_at(plan, i);
		int fate = omitted && !omitted[i]    ? HAS_KEPT
			   : follows_tail_call(site) ? HAS_LOST_TAIL
						     : HAS_LOST_OTHER;

		fate |= GPOINTER_TO_INT(g_hash_table_lookup(fates, site->function));
		g_hash_table_insert(fates, site->function, GINT_TO_POINTER(fate));
	}
	for (unsigned i = 0; i < plan->sites->len; i++) {
		char *function = site_at(plan, i)->function;
		int fate = GPOINTER_TO_INT(g_hash_table_lookup(fates, function));

		if (fate != HAS_KEPT && g_hash_table_remove(fates, function))
			g_ptr_array_add(!(fate & HAS_KEPT)	? whole
					: fate & HAS_LOST_OTHER ? copies
								: tails,
					function);
	}
	add_names(text, "every call of ", whole);
	add_names(text, "the calls of some copies of ", copies);
	add_names(text, "the returns after a tail call of ", tails);
	return g_string_free(text, FALSE);
}
