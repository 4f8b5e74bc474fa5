/*
 * Go marks each statement on one instruction early on, and later passes move or delete that
 * instruction. The mark can so end up where only some runs of the line go: in the code that tells
 * the garbage collector of a store, or on one way out of an inlined call. Or it is lost.
 *
 * The line's other instructions are no sure guide, since a move between registers has the line that
 * computed the value. So this adds sites only for those three cases.
 */
#include "resolver/site/position/go_lines.h"

#include "resolver/site/code/flow_walk.h"
#include "resolver/site/code/pc_range.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>

static const struct line_row *row_at(const struct outer_function *outer, size_t index)
{
	return &g_array_index(outer->rows, struct line_row, index);
}

static int block_start(const struct flow *flow, int insn)
{
	while (flow_only_follows(flow, insn) && flow->insns[insn - 1].transfer != TRANSFER_BRANCH)
		insn--;
	return insn;
}

/* The instruction after the last of the basic block. */
static int block_end(const struct flow *flow, int insn)
{
	while (flow->insns[insn++].transfer != TRANSFER_BRANCH && insn < flow->count &&
	       flow_only_follows(flow, insn))
		continue;
	return insn;
}

static bool has_site(const uint8_t *marks, int start, int end)
{
	while (start < end && !(marks[start] & MARK_SITE))
		start++;
	return start < end;
}

/* The first instruction of the line from `start` up to `end`, or -1. */
static int find_line(const struct outer_function *outer, Dwarf_Die *instance, unsigned line,
		     int start, int end)
{
	for (size_t i = 0; i < outer->rows->len; i++) {
		const struct line_row *row = row_at(outer, i);
		int insn = row->line == line ? flow_find(outer->flow, row->address) : -1;

		if (insn >= start && insn < end && instance_owns_row(outer, instance, row))
			return insn;
	}
	return -1;
}

static bool calls_write_barrier(const struct image *image, const struct instruction *insn)
{
	const struct symbol *callee =
		insn->transfer == TRANSFER_CALL ? symbols_at(image->symbols, insn->target) : NULL;

	return callee && (g_str_has_prefix(callee->raw, "runtime.gcWriteBarrier") ||
			  g_str_has_prefix(callee->raw, "runtime.wbMove") ||
			  g_str_has_prefix(callee->raw, "runtime.wbZero"));
}

/* The branch to a block that runs only during a collection, or -1 for any other block. */
static int barrier_branch(const struct outer_function *outer, int start)
{
	const struct flow *flow = outer->flow;

	if (flow->first_pred[start + 1] != flow->first_pred[start] + 1)
		return -1;

	int branch = flow->preds[flow->first_pred[start]];
	if (branch == flow->count || flow->insns[branch].transfer != TRANSFER_BRANCH)
		return -1;
	for (int i = start, end = block_end(flow, start); i < end; i++)
		if (calls_write_barrier(outer->image, &flow->insns[i]))
			return branch;
	return -1;
}

/*
 * A site in a write barrier needs a counterpart in the other arm. That may have no instruction of
 * the line, where one store serves two lines, and then the branch stands for both arms.
 */
static void mark_beside_barrier(const struct outer_function *outer, Dwarf_Die *instance,
				unsigned line, int site, uint8_t *marks)
{
	const struct flow *flow = outer->flow;
	int start = block_start(flow, site);
	int branch = barrier_branch(outer, start);

	if (branch < 0)
		return;

	int other = flow->jumps[branch] == start ? flow_next(flow, branch) : flow->jumps[branch];
	if (other < 0 || has_site(marks, other, block_end(flow, other)))
		return;

	int insn = find_line(outer, instance, line, other, block_end(flow, other));
	marks[insn < 0 ? branch : insn] |= MARK_SITE;
}

static bool heads_loop(const struct flow *flow, const GArray *ranges, int insn)
{
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(int));
	g_autofree bool *inside = g_new(bool, flow->count);

	for (int i = 0; i < flow->count; i++)
		inside[i] = ranges_contain(ranges, flow->insns[i].address);
	flow_back_edges(flow, insn, inside, edges);
	return edges->len;
}

/* The statements with which an inlined call can begin without passing a site. */
static void mark_call(const struct outer_function *outer, Dwarf_Die *call, uint8_t *marks)
{
	const struct flow *flow = outer->flow;
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));
	g_autoptr(GArray) statements = g_array_new(FALSE, FALSE, sizeof(int));
	g_autofree uint8_t *stops = g_memdup2(marks, flow->count);

	die_ranges(outer->image->debug, call, ranges);
	for (size_t i = 0; i < outer->rows->len; i++) {
		const struct line_row *row = row_at(outer, i);
		int insn = row->is_statement && ranges_contain(ranges, row->address)
				   ? flow_find(flow, row->address)
				   : -1;

		if (insn >= 0 && !stops[insn]) {
			stops[insn] = MARK_SITE;
			g_array_append_val(statements, insn);
		}
	}
	for (size_t i = 0; i < statements->len; i++) {
		int insn = g_array_index(statements, int, i);

		stops[insn] = 0;
		if (!has_site(marks, insn, block_end(flow, insn)) &&
		    flow_avoids_sites(flow, stops, insn) && !heads_loop(flow, ranges, insn))
			marks[insn] |= MARK_SITE;
		stops[insn] = MARK_SITE;
	}
}

void go_mark_other_ways(const struct outer_function *outer, Dwarf_Die *instance, unsigned line,
			uint8_t *marks)
{
	Dwarf_Die child;

	for (int i = 0; i < outer->flow->count; i++)
		if (marks[i] & MARK_SITE)
			mark_beside_barrier(outer, instance, line, i, marks);
	for_each_child (&child, instance)
		if (die_number(&child, DW_AT_call_line) == line)
			mark_call(outer, &child, marks);
}

bool go_mark_unmarked_code(const struct outer_function *outer, Dwarf_Die *instance, unsigned line,
			   uint8_t *marks)
{
	int insn = find_line(outer, instance, line, 0, outer->flow->count);

	if (insn < 0)
		return false;

	int end = block_end(outer->flow, insn);
	if (find_line(outer, instance, line, end, outer->flow->count) >= 0)
		return false;
	marks[insn] |= MARK_SITE;
	return true;
}
