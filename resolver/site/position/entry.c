/*
 * An entry must fire once for each call. A function's first instruction usually does, and this file
 * deals with the cases where it does not: it is the head of a loop (call_sites.c, or else
 * loop_head.c), Go runs it again after growing the stack, or the copy is inlined (inlined.c).
 *
 * GCC also splits functions, inlining the start in callers and leaving the rest as f.part.0. With
 * DWARF those starts are inlined copies. Without it, the part is probed for the calls that do not
 * come from the function itself.
 */
#include "resolver/site/position/entry.h"

#include "resolver/site/position/call_sites.h"
#include "resolver/site/position/inlined.h"
#include "resolver/site/position/loop_head.h"

static bool calls_morestack(const struct image *image, const struct instruction *insn)
{
	const struct symbol *callee =
		insn->transfer == TRANSFER_CALL ? symbols_at(image->symbols, insn->target) : NULL;

	return callee && g_str_has_prefix(callee->raw, "runtime.morestack");
}

/*
 * A Go function first checks its stack; if that is short, it calls morestack and starts again.
 * Past the check it runs once, with the registers and the stack pointer still those of the entry.
 */
static uint64_t past_stack_check(const struct image *image, const struct flow *flow, uint64_t entry)
{
	int call = 0;

	while (call < flow->count && !calls_morestack(image, &flow->insns[call]))
		call++;
	if (call == flow->count)
		return entry;

	int block = call;
	while (flow_only_follows(flow, block) && flow->insns[block - 1].transfer == TRANSFER_NONE)
		block--;

	int last = -1;
	for (int i = flow->first_pred[block]; i < flow->first_pred[block + 1]; i++)
		last = MAX(last, flow->preds[i]);
	if (last < 0 || last == flow->count)
		return entry;

	int onward = flow->jumps[last] == block ? flow_next(flow, last) : flow->jumps[last];
	return onward < 0 ? entry : flow->insns[onward].address;
}

static bool enter_out_of_line(struct position_set *set, const struct copy *copy, GError **error)
{
	struct position position = {copy, copy_entry(copy), .pc_kind = PC_ENTRY};

	if (copy->symbol.kind == SYMBOL_FRAGMENT)
		return refuse(error, EPERM, "%s is a fragment of %s and is never called",
			      copy->symbol.raw, copy->function);
	/* In the kernel, the call to ftrace comes first and no loop includes it. */
	if (copy->image->in_kernel)
		return position_set_add(set, position, error);

	g_autoptr(GArray) calls =
		copy_starts_with_loop(set, copy) ? positions_at_calls(set, position) : NULL;
	if (calls)
		return position_set_add_all(set, calls, error);

	const struct flow *flow = outer_function_of(copy, &set->cache.outer)->flow;
	if (flow && copy->symbol.is_go)
		position.address = past_stack_check(copy->image, flow, position.address);

	int insn = flow && position.address == copy_entry(copy) ? flow_find(flow, position.address)
								: -1;
	g_autoptr(GArray) edges = insn < 0 ? NULL : flow_jumps_to(flow, insn);

	return position_set_add_entry(set, position, insn, edges, error);
}

bool positions_of_entry(struct position_set *set, const struct copy *copy, GError **error)
{
	return (copy->is_inlined ? positions_of_inlined_entry : enter_out_of_line)(set, copy,
										   error);
}

static const struct symbol *function_of_part(const struct copy *part)
{
	const struct symbol *found = NULL;

	for (const struct symbol *symbol = symbols_named(part->image->symbols, part->symbol.name);
	     symbol; symbol = symbol->next) {
		if (symbol->kind >= SYMBOL_PART ||
		    (symbol->file && symbol->file != part->symbol.file))
			continue;
		if (found)
			return NULL;
		found = symbol;
	}
	return found;
}

/* After a jump, the return address would not show that the function itself had been passed. */
static bool only_calls(const struct flow *flow, const struct symbol *part)
{
	for (int i = 0; flow && i < flow->count; i++)
		if (flow_leaves(flow, i) && flow->insns[i].target - part->address < part->size)
			return false;
	return flow && flow->is_whole;
}

bool positions_of_part(struct position_set *set, const struct copy *copy, GError **error)
{
	const struct symbol *function = function_of_part(copy);

	if (function) {
		struct copy whole = {copy->image, copy->function, function->address,
				     .symbol = *function};

		if (only_calls(outer_function_of(&whole, &set->cache.outer)->flow, &copy->symbol))
			return position_set_add(
				set,
				(struct position){
					copy, copy_entry(copy), .pc_kind = PC_ENTRY,
					.skipped_caller = {function->address,
							   function->address + function->size}},
				error);
	}
	return refuse(error, ENODATA,
		      "%s is also reached from callers that inlined the start of %s, which only "
		      "debug information shows",
		      copy->symbol.raw, copy->function);
}
