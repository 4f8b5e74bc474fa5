/* Searches along the ways of a flow. */
#include "resolver/site/flow.h"

#include <string.h>

/* The steps that a search has reached, in order; those from `done` on are still to be looked at. */
struct walk {
	bool *seen;
	int *steps;
	int done, count;
};

static struct walk walk_new(const struct flow *flow)
{
	return (struct walk){g_new0(bool, flow->count + 1), g_new(int, flow->count + 1), 0, 0};
}

static void walk_clear(struct walk *walk)
{
	g_free(walk->seen);
	g_free(walk->steps);
}

static void walk_restart(struct walk *walk)
{
	while (walk->count)
		walk->seen[walk->steps[--walk->count]] = false;
	walk->done = 0;
}

static void walk_add(struct walk *walk, int step)
{
	if (step >= 0 && !walk->seen[step]) {
		walk->seen[step] = true;
		walk->steps[walk->count++] = step;
	}
}

static void walk_add_sources(struct walk *walk, const struct flow *flow, int step)
{
	for (int i = flow->first_source[step]; i < flow->first_source[step + 1]; i++)
		walk_add(walk, flow->sources[i]);
}

/* Whether a run can get to the site without having passed another. */
static bool can_be_first(const struct flow *flow, const uint8_t *marks, int site, bool by_unwinding,
			 struct walk *walk)
{
	if (site == flow->entry || (marks[site] & MARK_NEW_BEFORE))
		return true;
	walk_restart(walk);
	walk_add_sources(walk, flow, site);
	/* Which indirect jump leads where is a guess, so no loop is believed that needs one. */
	for (bool is_guess = false; walk->done < walk->count;) {
		if (walk->steps[walk->done] == flow->count && walk->done + 1 < walk->count) {
			walk->steps[walk->done] = walk->steps[walk->count - 1];
			walk->steps[walk->count - 1] = flow->count;
		}

		int step = walk->steps[walk->done++];
		uint8_t mark = step < flow->count ? marks[step] : 0;

		is_guess |= step == flow->count;
		if ((step == site && !is_guess) || (mark & MARK_NEW_AFTER))
			return true;
		if (mark & MARK_SITE)
			continue;
		if (mark || step == flow->entry || (step == flow->count && by_unwinding))
			return true;
		walk_add_sources(walk, flow, step);
	}
	return false;
}

/* Whether a run can end after the site without passing another. */
static bool can_be_last(const struct flow *flow, const uint8_t *marks, int site, struct walk *walk)
{
	bool meets_another = false;

	walk_restart(walk);
	walk_add(walk, site);
	while (walk->done < walk->count) {
		int step = walk->steps[walk->done++];
		int next = flow_next(flow, step);
		int jump = flow->jumps[step];

		if (step != site && (marks[step] & MARK_NEW_BEFORE))
			return true;
		if (step != site && (marks[step] & MARK_SITE)) {
			meets_another = true;
			continue;
		}
		if ((marks[step] & MARK_NEW_AFTER) || next == site || jump == site ||
		    (next < 0 && jump < 0) || flow_leaves(flow, step) ||
		    flow->steps[step].transfer == TRANSFER_RETURN_IF)
			return true;
		walk_add(walk, next);
		walk_add(walk, jump);
	}
	return !meets_another; /* it leads into a loop that never ends */
}

static bool keep_first_sites(const struct flow *flow, uint8_t *marks, bool by_unwinding,
			     struct walk *walk)
{
	bool any = false;

	for (int i = flow->count; i--;) {
		if ((marks[i] & MARK_SITE) && !can_be_first(flow, marks, i, by_unwinding, walk))
			marks[i] &= ~MARK_SITE;
		any |= marks[i] & MARK_SITE;
	}
	return any;
}

void flow_once_per_run(const struct flow *flow, uint8_t *marks)
{
	__attribute__((cleanup(walk_clear))) struct walk walk = walk_new(flow);
	g_autofree uint8_t *given = g_memdup2(marks, flow->count);

	/* Clean-up code repeats the lines that it cleans up after; a handler has its own. */
	if (!keep_first_sites(flow, marks, false, &walk)) {
		memcpy(marks, given, flow->count);
		keep_first_sites(flow, marks, true, &walk);
	}
	for (int i = 0; i < flow->count; i++)
		if ((marks[i] & MARK_SITE) && !can_be_last(flow, marks, i, &walk))
			marks[i] &= ~MARK_SITE;
}

bool flow_avoids_sites(const struct flow *flow, const uint8_t *marks, int step)
{
	__attribute__((cleanup(walk_clear))) struct walk walk = walk_new(flow);

	walk_add(&walk, step);
	while (walk.done < walk.count) {
		step = walk.steps[walk.done++];
		if (step < flow->count && (marks[step] & MARK_SITE))
			continue;
		if (step == flow->entry)
			return true;
		walk_add_sources(&walk, flow, step);
	}
	return false;
}

void flow_back_edges(const struct flow *flow, int head, const bool *inside, GArray *edges)
{
	__attribute__((cleanup(walk_clear))) struct walk walk = walk_new(flow);

	walk_add(&walk, head);
	while (walk.done < walk.count) {
		int step = walk.steps[walk.done++];
		const int ways[] = {flow_next(flow, step), flow->jumps[step]};

		for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
			if (ways[i] == head)
				g_array_append_val(edges, step);
			else if (ways[i] >= 0 && inside[ways[i]])
				walk_add(&walk, ways[i]);
		}
	}
}
