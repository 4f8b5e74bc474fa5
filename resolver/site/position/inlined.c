/*
 * An inlined function has no first instruction that all its calls pass. DWARF gives each instance
 * one entry, but the optimiser may since have duplicated that code, merged it with another
 * instance's, or made it the head of a loop.
 *
 * This marks the recorded entry and the other candidates that the line table or the instance's
 * ranges show, and keeps those that fire once for each call (code/flow_walk.c). The result is only
 * as exact as the compiler's records.
 */
#include "resolver/site/position/inlined.h"

#include "resolver/site/code/flow_walk.h"
#include "resolver/site/copy/outer_lines.h"
#include "resolver/site/position/loop_head.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>

static void mark(const struct flow *flow, uint8_t *marks, uint64_t address, enum flow_mark mark)
{
	int insn = flow_find(flow, address);

	if (insn >= 0)
		marks[insn] |= mark;
}

/* Whether a row at the function's name could mean something other than its entry. */
static bool name_is_ambiguous(const struct outer_function *outer, Dwarf_Die *die,
			      const struct line_range *name, bool *is_split)
{
	bool has_sibling = false; /* one macro can define several functions */

	for (size_t i = 0; i < outer->inline_tree->len; i++) {
		struct inline_node *node = outer_node(outer, i);

		if (node->line != name->first || !same_source_file(node->file, name->file))
			continue;
		*is_split |= node->is_continuation;
		has_sibling |= die_origin(&node->die).addr != die_origin(die).addr;
	}
	return has_sibling;
}

/*
 * DWARF gives an instance one entry even when unrolling or jump threading has copied it. GCC starts
 * each of the copies with a row at the function's name; LLVM leaves only the instance's ranges.
 */
static void mark_other_entries(const struct outer_function *outer, Dwarf_Die *die,
			       const GArray *ranges, uint8_t *marks)
{
	struct line_range name = {die_file(die), die_line(die), 0};
	unsigned column = die_number(die, DW_AT_decl_column);

	name.last = name.first;
	for (size_t i = 0; outer->style == ROWS_BY_LAYOUT && i < ranges->len; i++)
		mark(outer->flow, marks, g_array_index(ranges, struct pc_range, i).start,
		     MARK_SITE);
	bool is_split = false;
	bool is_ambiguous = name_is_ambiguous(outer, die, &name, &is_split);

	if (outer->style != ROWS_EXACT || is_split)
		return;
	outer_mark_callers(outer, die, marks);
	for (size_t i = 0; i < outer->rows->len; i++) {
		const struct line_row *row = &g_array_index(outer->rows, struct line_row, i);

		if (!row->is_statement)
			continue;
		if (row->column == column && line_range_has(&name, row)) {
			if (is_ambiguous ? ranges_contain(ranges, row->address)
					 : instance_owns_row(outer, die, row))
				mark(outer->flow, marks, row->address, MARK_SITE);
		} else if (row->is_outer) {
			mark(outer->flow, marks, row->address, MARK_NEW_BEFORE);
		}
	}
}

static bool is_same_call(Dwarf_Die *first, Dwarf_Die *second)
{
	return die_origin(first).addr == die_origin(second).addr &&
	       die_number(first, DW_AT_call_line) == die_number(second, DW_AT_call_line) &&
	       die_number(first, DW_AT_call_column) == die_number(second, DW_AT_call_column);
}

static int caller_of(const struct outer_function *outer, const struct inline_node *node)
{
	int at = node->parent;

	while (at > 0 && outer_node(outer, at)->is_continuation)
		at = outer_node(outer, at)->parent;
	return at;
}

/* GCC may describe some of an instance's code as a second instance beside it, with no entry. */
static bool is_stray_piece(const struct outer_function *outer, Dwarf_Die *die)
{
	const struct inline_node *own = outer_find_node(outer, die);

	if (outer->style != ROWS_EXACT || !own || dwarf_hasattr(die, DW_AT_entry_pc))
		return false;
	for (size_t i = 0; i < outer->inline_tree->len; i++) {
		struct inline_node *other = outer_node(outer, i);

		if (caller_of(outer, other) == caller_of(outer, own) &&
		    dwarf_hasattr(&other->die, DW_AT_entry_pc) && is_same_call(&other->die, die))
			return true;
	}
	return false;
}

/* Where GCC merges the code of two copies, one keeps its entry on a jump to the other's. */
static bool jumps_to_sibling(const struct outer_function *outer, Dwarf_Die *die,
			     const uint8_t *marks, int site)
{
	const struct instruction *insn = &outer->flow->insns[site];
	int target = outer->flow->jumps[site];

	if (outer->style != ROWS_EXACT || insn->transfer != TRANSFER_JUMP || target < 0 ||
	    target == site)
		return false;
	if (marks[target] & MARK_SITE)
		return true;
	for (size_t i = 0; i < outer->inline_tree->len; i++) {
		struct inline_node *other = outer_node(outer, i);
		Dwarf_Addr entry;

		if (other->die.addr != die->addr && !other->is_continuation &&
		    die_origin(&other->die).addr == die_origin(die).addr &&
		    dwarf_hasattr(&other->die, DW_AT_entry_pc) && die_entry(&other->die, &entry) &&
		    debug_to_image(outer->image->debug, entry, &entry) && entry == insn->target)
			return true;
	}
	return false;
}

/* Or one falls through into the other's entry, which is also reached from before both. */
static bool runs_into_sibling(const struct outer_function *outer, const uint8_t *marks, int site)
{
	const struct flow *flow = outer->flow;
	int insn = site;

	do
		insn = flow->insns[insn].transfer == TRANSFER_NONE ? flow_next(flow, insn) : -1;
	while (insn >= 0 && !marks[insn]);
	if (outer->style != ROWS_EXACT || insn < 0 || !(marks[insn] & MARK_SITE))
		return false;
	for (int i = flow->first_pred[insn]; i < flow->first_pred[insn + 1]; i++)
		if (flow->preds[i] < site)
			return true;
	return false;
}

/*
 * The jumps back to `head` of a loop within the instance: one that has none of the outer function's
 * statements, and no code outside the instance.
 */
static GArray *inner_back_edges(struct outer_function *outer, const GArray *ranges, int head)
{
	const struct flow *flow = outer->flow;
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(int));

	if (flow_only_follows(flow, head))
		return edges;

	g_autofree bool *inside = g_new(bool, flow->count);
	for (int i = 0; i < flow->count; i++)
		inside[i] = ranges_contain(ranges, flow->insns[i].address);
	outer_read_lines(outer);
	for (size_t i = 0; i < outer->rows->len; i++) {
		const struct line_row *row = &g_array_index(outer->rows, struct line_row, i);
		int insn = row->is_outer && row->is_statement ? flow_find(flow, row->address) : -1;

		if (insn >= 0)
			inside[insn] = false;
	}
	if (ranges_contain(ranges, flow->insns[head].address))
		flow_back_edges(flow, head, inside, edges);
	return edges;
}

bool positions_of_inlined_entry(struct position_set *set, const struct copy *copy, GError **error)
{
	struct position position = {copy, copy->address, .pc_kind = PC_INLINED_ENTRY};
	struct outer_function *outer =
		copy->symbol.obstacle ? NULL : outer_function_of(copy, &set->cache.outer);
	Dwarf_Die die;

	if (!outer || !outer->flow || !outer->has_die ||
	    flow_find(outer->flow, copy->address) < 0 || !copy_die(copy, &die))
		return position_set_add(set, position, error);

	const struct flow *flow = outer->flow;
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));
	g_autofree uint8_t *marks = g_new0(uint8_t, flow->count);

	die_ranges(copy->image->debug, &die, ranges);
	mark(flow, marks, copy->address, MARK_SITE);
	if (outer_read_lines(outer)) {
		if (is_stray_piece(outer, &die))
			return true;
		mark_other_entries(outer, &die, ranges, marks);
		flow_once_per_run(flow, marks);
	}
	for (int i = 0; i < flow->count; i++) {
		if (!(marks[i] & MARK_SITE) || jumps_to_sibling(outer, &die, marks, i) ||
		    runs_into_sibling(outer, marks, i))
			continue;

		g_autoptr(GArray) edges = inner_back_edges(outer, ranges, i);
		position.address = flow->insns[i].address;
		if (!position_set_add_entry(set, position, i, edges, error))
			return false;
	}
	return true;
}
