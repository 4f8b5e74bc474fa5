/*
 * A line of optimised code usually has several rows in the line table. A probe on each would fire
 * several times in one run of the line, and a probe on the first alone would miss the runs that
 * take another path.
 *
 * This marks the line's rows that belong to the copy (copy/outer_lines.c) and, where the compiler's
 * rows can be trusted for it, the starts of the other statements. code/flow_walk.c then keeps the
 * rows at which a run can begin.
 */
#include "resolver/site/position/lines.h"

#include "resolver/site/code/flow_walk.h"
#include "resolver/site/copy/outer_lines.h"
#include "resolver/site/position/entry.h"
#include "resolver/site/position/go_lines.h"
#include "resolver/symbol/dwarf/die.h"

/* One copy's share of its outer function's line table. */
struct copy_lines {
	struct outer_function *outer;
	Dwarf_Die die;
	struct line_range lines;
};

static bool find_copy_lines(struct position_set *set, const struct copy *copy,
			    struct copy_lines *own)
{
	if ((!copy->is_inlined && copy->symbol.kind == SYMBOL_FRAGMENT) || copy->is_forwarder ||
	    copy->lacks_lines || copy->is_wrapper || copy->is_folded || !copy_die(copy, &own->die))
		return false;
	own->outer = outer_function_of(copy, &set->cache.outer);
	if (!outer_read_lines(own->outer))
		return false;
	own->lines = outer_line_range(own->outer, &own->die);
	return true;
}

/* The instruction after the last one that a row stands for. */
static int row_end(const struct outer_function *outer, size_t row, int insn)
{
	uint64_t end = row + 1 < outer->rows->len
			       ? g_array_index(outer->rows, struct line_row, row + 1).address
			       : UINT64_MAX;

	while (insn < outer->flow->count && outer->flow->insns[insn].address < end)
		insn++;
	return insn;
}

void lines_of_copy(struct position_set *set, const struct copy *copy, GArray *lines)
{
	struct copy_lines own;

	if (!find_copy_lines(set, copy, &own))
		return;
	for (size_t i = 0; i < own.outer->rows->len; i++) {
		const struct line_row *row = &g_array_index(own.outer->rows, struct line_row, i);

		if (line_range_has(&own.lines, row) &&
		    (own.outer->style != ROWS_GO || instance_owns_row(own.outer, &own.die, row)))
			g_array_append_val(lines, row->line);
	}
	if (own.outer->style == ROWS_GO && copy_first_line(copy))
		g_array_append_val(lines, (unsigned){copy_first_line(copy)});
}

/* A case of a jump table may start with a nop, as ppc64le's linker leaves them; that looks dead. */
static int first_insn(const struct outer_function *outer, size_t row)
{
	const struct flow *flow = outer->flow;
	int start = flow_find(flow, g_array_index(outer->rows, struct line_row, row).address);
	int end = start < 0 ? start : row_end(outer, row, start);

	for (int insn = start; insn < end; insn++)
		if (insn == flow->entry || flow->first_pred[insn + 1] > flow->first_pred[insn])
			return insn;
	return start;
}

/* Returns the line's first row, or NULL if no statement starts on it. */
static const struct line_row *mark_rows(struct copy_lines *own, unsigned line, uint8_t *marks)
{
	const struct outer_function *outer = own->outer;
	const struct line_row *first = NULL;

	for (size_t i = 0; i < outer->rows->len; i++) {
		const struct line_row *row = &g_array_index(outer->rows, struct line_row, i);
		bool is_on_line = row->line == line && line_range_has(&own->lines, row);
		bool is_site = is_on_line &&
			       (row->is_statement || outer->style == ROWS_BY_LAYOUT) &&
			       instance_owns_row(outer, &own->die, row);
		bool is_other = outer->style == ROWS_EXACT && row->is_statement && !is_on_line &&
				(row->is_outer || line_range_has(&own->lines, row));
		int insn = marks && (is_site || is_other) ? first_insn(outer, i) : -1;

		if (is_site && row->is_statement && !first)
			first = row;
		if (insn >= 0 && is_other)
			marks[insn] |= marks[insn] & MARK_SITE ? MARK_NEW_AFTER : MARK_NEW_BEFORE;
		else if (insn >= 0)
			marks[insn] = (marks[insn] & ~MARK_NEW_AFTER) | MARK_SITE;
	}
	return first;
}

/*
 * GCC drops some statement marks, as at the start of a function that it splits. Other code of such
 * a line may have been moved to where the line does not run, but its branches cannot have been.
 */
static GArray *find_branches(struct copy_lines *own, unsigned line)
{
	const struct outer_function *outer = own->outer;
	GArray *branches = g_array_new(FALSE, FALSE, sizeof(int));

	for (size_t i = 0; outer->style == ROWS_EXACT && i < outer->rows->len; i++) {
		const struct line_row *row = &g_array_index(outer->rows, struct line_row, i);
		int insn = row->line == line ? flow_find(outer->flow, row->address) : -1;

		if (insn < 0 || !line_range_has(&own->lines, row) ||
		    !instance_owns_row(outer, &own->die, row))
			continue;
		for (int end = row_end(outer, i, insn); insn < end; insn++)
			if (outer->flow->insns[insn].transfer == TRANSFER_BRANCH)
				g_array_append_val(branches, insn);
	}
	return branches;
}

/* Such a branch may also be shared with another line, so it is no site beside marked ones. */
static void note_bypass(struct position_set *set, const struct copy *copy, const GArray *branches,
			const uint8_t *marks)
{
	const struct flow *flow = set->cache.outer->flow;

	for (size_t i = 0; i < branches->len; i++) {
		int insn = g_array_index(branches, int, i);

		if (flow_avoids_sites(flow, marks, insn)) {
			g_autofree char *where = copy_describe(copy, flow->insns[insn].address);

			position_set_note(
				set,
				"may miss runs of the line: the compiler left no mark on a way "
				"to its code at %s; try the line before or after",
				where);
			return;
		}
	}
}

static bool mark_lost_statement(struct position_set *set, const struct copy *copy,
				struct copy_lines *own, unsigned line, uint8_t *marks)
{
	if ((!copy->is_inlined && !die_is_from_go_table(&own->die)) ||
	    own->outer->style != ROWS_GO ||
	    !go_mark_unmarked_code(own->outer, &own->die, line, marks))
		return false;

	g_autofree char *where = copy_describe(copy, copy->address);
	position_set_note(
		set,
		"may miscount the line in the copy at %s: Go left no mark of it there, so "
		"its first instruction is probed",
		where);
	return true;
}

static unsigned opening_line(const struct outer_function *outer)
{
	for (size_t i = 0; i < outer->rows->len; i++) {
		const struct line_row *row = &g_array_index(outer->rows, struct line_row, i);

		if (row->address == outer->entry)
			return row->is_outer ? row->line : 0;
	}
	return 0;
}

bool positions_of_line(struct position_set *set, const struct copy *copy, unsigned line,
		       GError **error)
{
	struct position position = {copy, .pc_kind = PC_LINE, .line = line};
	struct copy_lines own;

	if (!find_copy_lines(set, copy, &own))
		return true;

	const struct flow *flow =
		own.outer->flow && own.outer->flow->is_whole ? own.outer->flow : NULL;
	g_autofree uint8_t *marks = flow ? g_new0(uint8_t, flow->count) : NULL;
	const struct line_row *first = mark_rows(&own, line, marks);
	g_autoptr(GArray) branches = flow ? find_branches(&own, line) : NULL;

	/* In Go only a prologue has the line that opens a function, unless the body is on it. */
	if (!first && own.outer->style == ROWS_GO && line && line == copy_first_line(copy))
		return positions_of_entry(set, copy, error);
	if (!first &&
	    (!flow || (!branches->len && !mark_lost_statement(set, copy, &own, line, marks))))
		return true;
	for (size_t i = 0; !first && i < branches->len; i++)
		marks[g_array_index(branches, int, i)] |= MARK_SITE;

	/* The line that opens a function is its entry, where no variable is in the frame yet. */
	if (!copy->is_inlined && line == opening_line(own.outer) &&
	    (own.outer->style != ROWS_GO || line == copy_first_line(copy)))
		return copy->is_continuation || positions_of_entry(set, copy, error);
	if (!flow) {
		g_autofree char *where = copy_describe(copy, first->address);

		position_set_note(set,
				  "the code around %s cannot be read, so only the first address of "
				  "the line is probed",
				  where);
		position.address = first->address;
		return position_set_add(set, position, error);
	}

	note_bypass(set, copy, branches, marks);
	if (own.outer->style == ROWS_GO)
		go_mark_other_ways(own.outer, &own.die, line, marks);
	flow_once_per_run(flow, marks);
	for (int i = 0; i < flow->count; i++) {
		position.address = flow->insns[i].address;
		if ((marks[i] & MARK_SITE) && !position_set_add(set, position, error))
			return false;
	}
	return true;
}
