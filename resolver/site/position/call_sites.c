/*
 * Sometimes the instructions that would be probed also run for something else: the entry is the
 * head of a loop, or the returns are those of a tail-called function that has other callers. Each
 * such hit costs the target a trap and gives no event.
 *
 * If all the function's callers are known (code/references.c), their call instructions can stand
 * for its entry, and the instructions after those for its return. They see each call once and
 * nothing else.
 */
#include "resolver/site/position/call_sites.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/references.h"

#define MOST_CALL_SITES 64

static GArray *few_callers(const struct copy *copy)
{
	g_autoptr(GArray) callers = all_callers(copy->image, copy->address);

	return callers && callers->len <= MOST_CALL_SITES ? g_steal_pointer(&callers) : NULL;
}

/* The instruction of the reference, or NULL. It lasts as long as `*outer`. */
static const struct instruction *find_call(const struct copy *copy, const struct reference *call,
					   struct outer_function **outer)
{
	struct copy caller = {copy->image, copy->function, .address = 0};

	if (!enclosing_symbol(copy->image, call->from, "", &caller.symbol))
		return NULL;
	caller.address = caller.symbol.address;
	caller.instance = enclosing_instance(copy->image, caller.address);

	const struct flow *flow = outer_function_of(&caller, outer)->flow;
	int insn = flow && flow->is_whole ? flow_find(flow, call->from) : -1;

	/* Without DWARF a .cold fragment is decoded alone, so the jumps into it are not seen. */
	if (insn < 0 || (caller.symbol.kind == SYMBOL_FRAGMENT && !(*outer)->has_die))
		return NULL;
	return &flow->insns[insn];
}

GArray *positions_at_calls(struct position_set *set, struct position entry)
{
	const struct copy *copy = entry.copy;
	const struct arch *arch = copy->image->arch;
	g_autoptr(GArray) callers = few_callers(copy);
	g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(struct position));
	owned(outer_function) outer = NULL;

	for (size_t i = 0; callers && i < callers->len; i++) {
		const struct reference *call = &g_array_index(callers, struct reference, i);
		const struct instruction *insn = find_call(copy, call, &outer);
		struct position position = entry;

		if (call->transfer != TRANSFER_CALL &&
		    ranges_contain(outer_function_of(copy, &set->cache.outer)->ranges, call->from))
			continue;
		if (!insn || insn->refuses_uprobe || insn->transfer == TRANSFER_BRANCH)
			return NULL;
		position.address = call->from;
		position.moved_from = entry.address;
		position.is_in_caller = true;
		if (insn->transfer == TRANSFER_CALL) {
			position.deltas.added[arch->stack_pointer] = arch->word_size;
			position.deltas.return_address = call->from + call->size;
		}
		g_array_append_val(positions, position);
	}
	return positions->len ? g_steal_pointer(&positions) : NULL;
}

/* A table of jumps can lead anywhere. */
static bool only_follows_call(const struct flow *flow, int insn)
{
	for (int i = 0; i < flow->count; i++)
		if (flow->insns[i].transfer == TRANSFER_INDIRECT_JUMP)
			return false;
	return flow_only_follows(flow, insn);
}

GArray *positions_after_calls(const struct copy *copy, bool enters_at_calls)
{
	g_autoptr(GArray) callers = few_callers(copy);
	g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(struct position));
	owned(outer_function) outer = NULL;

	for (size_t i = 0; callers && i < callers->len; i++) {
		const struct instruction *call =
			find_call(copy, &g_array_index(callers, struct reference, i), &outer);

		if (!call || call->transfer != TRANSFER_CALL)
			return NULL;

		int next = flow_next(outer->flow, (int)(call - outer->flow->insns));
		if (next < 0) /* the caller expects no return */
			continue;
		/*
		 * If the next instruction calls it again, two sites would be at one address, and
		 * fire in no known order.
		 */
		if (call[1].refuses_uprobe || !only_follows_call(outer->flow, next) ||
		    (enters_at_calls && call[1].target == copy->address))
			return NULL;

		struct position position = {copy, call[1].address, PC_RETURNED,
					    .is_in_caller = true};
		g_array_append_val(positions, position);
	}
	return callers ? g_steal_pointer(&positions) : NULL;
}
