/*
 * An optimiser scatters the code of one line or one inlined call, so debug information offers
 * several addresses for it. Some are alternatives, as in the two arms of a branch, and each needs a
 * probe. Others run one after another, and a probe on each would count one run twice.
 *
 * The caller marks all the candidates, and the instructions at which it knows that another
 * statement starts. flow_once_per_run searches backwards from each candidate and drops it if no run
 * can get there without passing another. Of the rest it drops those from which every path goes on
 * to another.
 */
#include "resolver/site/code/flow_walk.h"

#include <string.h>

/* A breadth-first search. The instructions in `queue` from `done` on are yet to be expanded. */
struct flow_walk {
	bool *seen;
	int *queue;
	int done, count;
};

static struct flow_walk walk_new(const struct flow *flow)
{
	return (struct flow_walk){g_new0(bool, flow->count + 1), g_new(int, flow->count + 1), 0, 0};
}

static void walk_clear(struct flow_walk *walk)
{
	g_free(walk->seen);
	g_free(walk->queue);
}

static void walk_restart(struct flow_walk *walk)
{
	while (walk->count)
		walk->seen[walk->queue[--walk->count]] = false;
	walk->done = 0;
}

static void walk_add(struct flow_walk *walk, int insn)
{
	if (insn >= 0 && !walk->seen[insn]) {
		walk->seen[insn] = true;
		walk->queue[walk->count++] = insn;
	}
}

static void walk_add_preds(struct flow_walk *walk, const struct flow *flow, int insn)
{
	for (int i = flow->first_pred[insn]; i < flow->first_pred[insn + 1]; i++)
		walk_add(walk, flow->preds[i]);
}

/* Whether a run can get to the site without having passed another. */
static bool can_be_first(const struct flow *flow, const uint8_t *marks, int site, bool by_unwinding,
			 struct flow_walk *walk)
{
	if (site == flow->entry || (marks[site] & MARK_NEW_BEFORE))
		return true;
	walk_restart(walk);
	walk_add_preds(walk, flow, site);
	/* Which indirect jump leads where is a guess, so no loop is believed that needs one. */
	for (bool is_guess = false; walk->done < walk->count;) {
		if (walk->queue[walk->done] == flow->count && walk->done + 1 < walk->count) {
			walk->queue[walk->done] = walk->queue[walk->count - 1];
			walk->queue[walk->count - 1] = flow->count;
		}

		int insn = walk->queue[walk->done++];
		uint8_t mark = insn < flow->count ? marks[insn] : 0;

		is_guess |= insn == flow->count;
		if ((insn == site && !is_guess) || (mark & MARK_NEW_AFTER))
			return true;
		if (mark & MARK_SITE)
			continue;
		if (mark || insn == flow->entry || (insn == flow->count && by_unwinding))
			return true;
		walk_add_preds(walk, flow, insn);
	}
	return false;
}

/* Whether a run can end after the site without passing another. */
static bool can_be_last(const struct flow *flow, const uint8_t *marks, int site,
			struct flow_walk *walk)
{
	bool meets_another = false;

	walk_restart(walk);
	walk_add(walk, site);
	while (walk->done < walk->count) {
		int insn = walk->queue[walk->done++];
		int next = flow_next(flow, insn);
		int jump = flow->jumps[insn];

		if (insn != site && (marks[insn] & MARK_NEW_BEFORE))
			return true;
		if (insn != site && (marks[insn] & MARK_SITE)) {
			meets_another = true;
			continue;
		}
		if ((marks[insn] & MARK_NEW_AFTER) || next == site || jump == site ||
		    (next < 0 && jump < 0) || flow_leaves(flow, insn) ||
		    flow->insns[insn].transfer == TRANSFER_RETURN_IF)
			return true;
		walk_add(walk, next);
		walk_add(walk, jump);
	}
	return !meets_another; /* it leads into a loop that never ends */
}

static bool keep_first_sites(const struct flow *flow, uint8_t *marks, bool by_unwinding,
			     struct flow_walk *walk)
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
	__attribute__((cleanup(walk_clear))) struct flow_walk walk = walk_new(flow);
	g_autofree uint8_t *given = g_memdup2(marks, flow->count);

	/*
	 * Code that runs only while unwinding may repeat a line, as destructors do, without being a
	 * run of it. Such sites count only if the line has no other, as in a catch block.
	 */
	if (!keep_first_sites(flow, marks, false, &walk)) {
		memcpy(marks, given, flow->count);
		keep_first_sites(flow, marks, true, &walk);
	}
	for (int i = 0; i < flow->count; i++)
		if ((marks[i] & MARK_SITE) && !can_be_last(flow, marks, i, &walk))
			marks[i] &= ~MARK_SITE;
}

bool flow_avoids_sites(const struct flow *flow, const uint8_t *marks, int insn)
{
	__attribute__((cleanup(walk_clear))) struct flow_walk walk = walk_new(flow);

	walk_add(&walk, insn);
	while (walk.done < walk.count) {
		insn = walk.queue[walk.done++];
		if (insn < flow->count && (marks[insn] & MARK_SITE))
			continue;
		if (insn == flow->entry)
			return true;
		walk_add_preds(&walk, flow, insn);
	}
	return false;
}

bool flow_always_passes(const struct flow *flow, const uint8_t *marks)
{
	for (int i = 0; i < flow->count; i++)
		if (flow_may_exit(flow, i) && flow_avoids_sites(flow, marks, i))
			return false;
	return true;
}

void flow_back_edges(const struct flow *flow, int head, const bool *inside, GArray *edges)
{
	__attribute__((cleanup(walk_clear))) struct flow_walk walk = walk_new(flow);

	walk_add(&walk, head);
	while (walk.done < walk.count) {
		int insn = walk.queue[walk.done++];
		const int succs[] = {flow_next(flow, insn), flow->jumps[insn]};

		for (size_t i = 0; i < G_N_ELEMENTS(succs); i++) {
			if (succs[i] == head)
				g_array_append_val(edges, insn);
			else if (succs[i] >= 0 && inside[succs[i]])
				walk_add(&walk, succs[i]);
		}
	}
}
