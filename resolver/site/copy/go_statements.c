/*
 * Go's register allocator spills, restores and moves a value under the line that computed it, and
 * loads a constant where it is needed, under the line that named it. Such code runs when that line
 * does not. DWARF leaves it unmarked; here only the instructions can tell.
 */
#include "resolver/site/copy/go_statements.h"

/* Go marks an inlined call with the shortest nop. The longer ones only align a jump. */
static bool does_work(const struct arch *arch, const struct instruction *insn)
{
	return insn->is_padding ? insn->size == arch->code->alignment : !insn->only_moves;
}

void go_infer_statements(struct outer_function *outer)
{
	const struct flow *flow = outer->flow;
	int insn = flow->count;

	for (size_t i = outer->rows->len; i--;) {
		struct line_row *row = &g_array_index(outer->rows, struct line_row, i);

		row->is_statement = g_str_has_suffix(row->file ?: "", ".s"); /* assembly */
		for (; insn && flow->insns[insn - 1].address >= row->address; insn--)
			row->is_statement |= does_work(outer->image->arch, &flow->insns[insn - 1]);
	}
}
