/*
 * Where a function's own instructions also run for something else, a probe on them costs the target
 * more than its calls do: the head of a loop at its entry, and the returns of what it tail-calls.
 * If all its callers are known, their call instructions and the ones after those see each call
 * once.
 */
#include "resolver/site/position.h"
#include "resolver/site/references.h"

#define MOST_CALL_SITES 64

static GArray *few_callers(const struct copy *copy)
{
	g_autoptr(GArray) callers = copy_callers(copy);

	return callers && callers->len <= MOST_CALL_SITES ? g_steal_pointer(&callers) : NULL;
}

/* The instruction of the reference, or NULL. It lasts as long as `*host`. */
static const struct instruction *find_call(const struct copy *copy, const struct reference *call,
					   struct host **host)
{
	struct copy caller = {copy->image, copy->function, .address = 0};

	if (!holder_at(copy->image, call->from, "", &caller.holder))
		return NULL;
	caller.address = caller.holder.address;
	caller.instance = instance_at(copy->image, caller.address);

	const struct flow *flow = host_of(&caller, host)->flow;
	int step = flow && flow->is_whole ? flow_find(flow, call->from) : -1;

	/* Without DWARF a fragment comes alone, and the jumps into it are not seen. */
	if (step < 0 || (caller.holder.kind == SYMBOL_FRAGMENT && !(*host)->has_die))
		return NULL;
	return &flow->steps[step];
}

GArray *positions_at_calls(struct survey *survey, struct position entry)
{
	const struct copy *copy = entry.copy;
	const struct arch *arch = copy->image->arch;
	g_autoptr(GArray) callers = few_callers(copy);
	g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(struct position));
	owned(host) host = NULL;

	for (size_t i = 0; callers && i < callers->len; i++) {
		const struct reference *call = &g_array_index(callers, struct reference, i);
		const struct instruction *step = find_call(copy, call, &host);
		struct position position = entry;

		if (call->transfer != TRANSFER_CALL &&
		    spans_hold(host_of(copy, &survey->host)->spans, call->from))
			continue;
		if (!step || step->refuses_uprobe || step->transfer == TRANSFER_BRANCH)
			return NULL;
		position.address = call->from;
		position.moved_from = entry.address;
		position.is_in_caller = true;
		if (step->transfer == TRANSFER_CALL) {
			position.drift.added[arch->stack_pointer] = arch->word_size;
			position.drift.return_address = call->from + call->size;
		}
		g_array_append_val(positions, position);
	}
	return positions->len ? g_steal_pointer(&positions) : NULL;
}

/* A table of jumps can lead anywhere. */
static bool only_follows_call(const struct flow *flow, int step)
{
	for (int i = 0; i < flow->count; i++)
		if (flow->steps[i].transfer == TRANSFER_INDIRECT_JUMP)
			return false;
	return flow_only_follows(flow, step);
}

GArray *positions_after_calls(const struct copy *copy, bool enters_at_calls)
{
	g_autoptr(GArray) callers = few_callers(copy);
	g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(struct position));
	owned(host) host = NULL;

	for (size_t i = 0; callers && i < callers->len; i++) {
		const struct instruction *call =
			find_call(copy, &g_array_index(callers, struct reference, i), &host);

		if (!call || call->transfer != TRANSFER_CALL)
			return NULL;

		int next = flow_next(host->flow, (int)(call - host->flow->steps));
		if (next < 0) /* the caller expects no return */
			continue;
		/* On a second call, one call's end and the next one's beginning have no known
		 * order. */
		if (call[1].refuses_uprobe || !only_follows_call(host->flow, next) ||
		    (enters_at_calls && call[1].target == copy->address))
			return NULL;

		struct position position = {copy, call[1].address, PC_RETURNED,
					    .is_in_caller = true};
		g_array_append_val(positions, position);
	}
	return callers ? g_steal_pointer(&positions) : NULL;
}
