/*
 * An optimiser may make a function's first instruction the head of a loop, and a probe there fires
 * on every pass as well as on every call. The registers do not say which it is.
 *
 * So each jump back to the head gets a probe too (SITE_LOOP): a hit on the head that directly
 * follows one in the same thread is a pass, not a call. If the jump is conditional, the instruction
 * that it otherwise goes to gets a third (SITE_LOOP_EXIT), which shows that the loop was left.
 */
#include "resolver/site/position/loop_head.h"

/* Padding that takes no probe is left to run before the site, even if a loop starts after it. */
static int past_padding(const struct flow *flow, int insn)
{
	while (insn >= 0 && flow->insns[insn].is_padding && flow->insns[insn].refuses_uprobe &&
	       flow_next(flow, insn) >= 0)
		insn++;
	return insn;
}

struct position past_entry_padding(struct position_set *set, struct position entry)
{
	const struct flow *flow = outer_function_of(entry.copy, &set->cache.outer)->flow;
	int insn = flow ? past_padding(flow, flow_find(flow, entry.address)) : -1;

	if (insn >= 0)
		entry.address = flow->insns[insn].address;
	return entry;
}

bool copy_starts_with_loop(struct position_set *set, const struct copy *copy)
{
	const struct flow *flow = outer_function_of(copy, &set->cache.outer)->flow;
	int entry = flow ? flow_find(flow, copy_entry(copy)) : -1;

	for (int insn = entry; insn >= 0 && insn <= past_padding(flow, entry); insn++) {
		g_autoptr(GArray) edges = flow_jumps_to(flow, insn);

		if (edges->len)
			return true;
	}
	return false;
}

static bool add_loop_position(struct position_set *set, const struct copy *copy,
			      const struct instruction *insn, enum site_role role)
{
	return position_set_add(set, (struct position){copy, insn->address, PC_LINE, .role = role},
				NULL);
}

static bool is_edge(const GArray *edges, int insn)
{
	for (size_t i = 0; i < edges->len; i++)
		if (g_array_index(edges, int, i) == insn)
			return true;
	return false;
}

/*
 * The next site that a thread hits after an edge is the head or the exit, so there is no need to
 * evaluate the branch's condition.
 */
static bool add_loop(struct position_set *set, const struct copy *copy, int head,
		     const GArray *edges)
{
	const struct flow *flow = set->cache.outer->flow;

	for (size_t i = 0; i < edges->len; i++) {
		int edge = g_array_index(edges, int, i);
		int other = flow->jumps[edge] == head ? flow_next(flow, edge) : flow->jumps[edge];

		if (edge == head || other == head ||
		    (other < 0 && flow->insns[edge].transfer == TRANSFER_BRANCH) ||
		    !add_loop_position(set, copy, &flow->insns[edge], SITE_LOOP) ||
		    (other >= 0 && !is_edge(edges, other) &&
		     !add_loop_position(set, copy, &flow->insns[other], SITE_LOOP_EXIT)))
			return false;
	}
	return true;
}

/* Sites at one address fire in no known order. */
static bool are_distinct(const GArray *positions, size_t first)
{
	for (size_t i = first; i < positions->len; i++) {
		for (size_t j = first; j < i; j++) {
			const struct position *a = &g_array_index(positions, struct position, i);
			const struct position *b = &g_array_index(positions, struct position, j);

			if (a->address == b->address && a->role != b->role)
				return false;
		}
	}
	return true;
}

bool position_set_add_entry(struct position_set *set, struct position position, int head,
			    const GArray *edges, GError **error)
{
	const struct flow *flow = edges ? set->cache.outer->flow : NULL;
	int after = flow && !edges->len && !position.copy->image->in_kernel
			    ? past_padding(flow, head)
			    : head;
	g_autoptr(GArray) later = after == head ? NULL : flow_jumps_to(flow, after);
	unsigned first = set->positions->len;

	if (later) {
		position.moved_from = position.address;
		position.address = flow->insns[after].address;
		head = after;
		edges = later;
	}
	if (!position_set_add(set, position, error))
		return false;
	if (edges &&
	    !(add_loop(set, position.copy, head, edges) && are_distinct(set->positions, first))) {
		g_autofree char *where = copy_describe(position.copy, position.address);

		g_array_set_size(set->positions, first + 1);
		position_set_note(set, "%s is also the head of a loop, and fires on every pass",
				  where);
	}
	return true;
}
