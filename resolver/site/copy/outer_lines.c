/*
 * A row of the line table gives an address, a file and a line. It does not say which function the
 * line is of, nor which of several inlined instances of that function the address belongs to. The
 * ranges of the instances do not settle it, since optimisers leave rows outside them.
 *
 * So this reads an outer function's rows together with its tree of inlined instances. A row is
 * given to a function by its line number, and then to the instance of that function whose code is
 * nearest.
 *
 * Go is the other way round. It may not say at which line an inlined function begins, but it makes
 * the rows and the ranges from the same record of each instruction, so there the ranges decide.
 */
#include "resolver/site/copy/outer_lines.h"

#include "resolver/site/code/flow_walk.h"
#include "resolver/site/code/pc_range.h"
#include "resolver/site/copy/go_statements.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/line_table.h"

#include <dwarf.h>
#include <string.h>

static int add_node(struct outer_function *outer, Dwarf_Die *die, int parent)
{
	struct inline_node node = {*die, die_file(die), die_line(die), parent,
				   parent >= 0 &&
					   die_continues(die, &outer_node(outer, parent)->die)};

	g_array_append_val(outer->inline_tree, node);
	return (int)outer->inline_tree->len - 1;
}

static void add_nodes(struct outer_function *outer, Dwarf_Die *scope, int parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth++ > DEEPEST_DIE)
		return;
	for_each_child (&die, scope) {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			add_nodes(outer, &die, add_node(outer, &die, parent), depth);
		else if (dwarf_tag(&die) != DW_TAG_subprogram)
			add_nodes(outer, &die, parent, depth);
	}
}

static void add_rows(struct outer_function *outer, struct pc_range range)
{
	struct rows table;
	Dwarf_Addr start;

	if (!debug_to_link(outer->image->debug, range.start, &start))
		return;
	for (size_t i = rows_find(&outer->die, start, &table); i < table.count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(table.lines, i);
		struct line_row row = {.file = dwarf_linesrc(line, NULL, NULL)};
		Dwarf_Addr address = 0;
		bool ends = false;
		int number = 0;
		int column = 0;

		dwarf_lineaddr(line, &address);
		row.address = range.start + (address - start);
		if (row.address >= range.end)
			return;
		dwarf_lineendsequence(line, &ends);
		dwarf_linebeginstatement(line, &row.is_statement);
		dwarf_lineno(line, &number);
		dwarf_linecol(line, &column);
		row.line = number;
		row.column = column;
		if (!ends)
			g_array_append_val(outer->rows, row);
	}
}

/*
 * LLVM and Go write no row while the line stays the same, even where a jump lands or another
 * instance begins. This repeats the row at each such address. With LLVM an instance begins with a
 * statement; Go would have written a row if that had changed.
 */
static void add_implied_rows(struct outer_function *outer)
{
	const struct flow *flow = outer->flow;
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));
	g_autoptr(GArray) written = g_steal_pointer(&outer->rows);
	g_autofree bool *begins = g_new0(bool, flow->count + 1);
	struct line_row row = {0};
	size_t next = 0;

	for (size_t i = 0; i < outer->inline_tree->len; i++)
		die_ranges(outer->image->debug, &outer_node(outer, i)->die, ranges);
	for (size_t i = 0; i < ranges->len; i++)
		begins[flow_find(flow, g_array_index(ranges, struct pc_range, i).start) + 1] = true;

	outer->rows = g_array_new(FALSE, FALSE, sizeof(struct line_row));
	for (int i = 0; i < flow->count; i++) {
		const struct instruction *insn = &flow->insns[i];

		while (next < written->len &&
		       g_array_index(written, struct line_row, next).address <= insn->address) {
			row = g_array_index(written, struct line_row, next++);
			g_array_append_val(outer->rows, row);
		}
		if (row.address != insn->address && !insn->is_padding &&
		    (begins[i + 1] || !flow_only_follows(flow, i))) {
			row.address = insn->address;
			g_array_append_val(outer->rows, row);
		}
		if (outer->style == ROWS_BY_LAYOUT && begins[i + 1] && outer->rows->len &&
		    row.address == insn->address)
			g_array_index(outer->rows, struct line_row, outer->rows->len - 1)
				.is_statement = true;
	}
}

static enum row_style style_of(Dwarf_Die *function)
{
	const char *producer = die_unit_string(function, DW_AT_producer) ?: "";
	const char *level = g_strrstr(producer, " -O");

	if (die_is_by_go(function))
		return ROWS_GO;
	if (strstr(producer, "clang"))
		return ROWS_BY_LAYOUT;
	return g_str_has_prefix(producer, "GNU") && level && level[3] != '0' ? ROWS_EXACT
									     : ROWS_PLAIN;
}

bool outer_read_lines(struct outer_function *outer)
{
	if (outer->rows || !outer->has_die)
		return outer->rows;
	outer->rows = g_array_new(FALSE, FALSE, sizeof(struct line_row));
	outer->inline_tree = g_array_new(FALSE, FALSE, sizeof(struct inline_node));
	outer->style = style_of(&outer->die);
	add_nodes(outer, &outer->die, add_node(outer, &outer->die, -1), 0);
	for (size_t i = 0; i < outer->ranges->len; i++)
		add_rows(outer, g_array_index(outer->ranges, struct pc_range, i));

	if ((outer->style == ROWS_BY_LAYOUT || outer->style == ROWS_GO) && outer->flow &&
	    outer->flow->is_whole) {
		add_implied_rows(outer);
		if (die_is_from_go_table(&outer->die))
			go_infer_statements(outer);
	}

	struct line_range own = outer_line_range(outer, &outer->die);
	for (size_t i = 0; i < outer->rows->len; i++) {
		struct line_row *row = &g_array_index(outer->rows, struct line_row, i);

		row->is_outer = line_range_has(&own, row);
	}
	return true;
}

static bool is_closure(Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_name) ?: "";

	return g_str_has_prefix(name, "operator()") || strstr(name, "{closure") ||
	       strstr(name, ".func");
}

/*
 * DWARF says at which line a function begins, but not where it ends. However, only the functions of
 * the inline tree have rows here, so the lines of one run up to the start of the next.
 */
struct line_range outer_line_range(const struct outer_function *outer, Dwarf_Die *function)
{
	struct line_range lines = {die_file(function), die_line(function), UINT_MAX};

	if (outer->style == ROWS_GO) /* instance_owns_row is enough */
		return (struct line_range){lines.file, 0, UINT_MAX};
	for (size_t i = 0; i < outer->inline_tree->len; i++) {
		struct inline_node *node = outer_node(outer, i);

		if (node->line > lines.first && node->line <= lines.last &&
		    same_source_file(node->file, lines.file) && !is_closure(&node->die))
			lines.last = node->line - 1;
	}
	return lines;
}

bool line_range_has(const struct line_range *lines, const struct line_row *row)
{
	return row->line && row->line >= lines->first && row->line <= lines->last && row->file &&
	       (row->file == lines->file || same_source_file(row->file, lines->file));
}

struct inline_node *outer_find_node(const struct outer_function *outer, const Dwarf_Die *instance)
{
	for (size_t i = 0; i < outer->inline_tree->len; i++)
		if (outer_node(outer, i)->die.addr == instance->addr)
			return outer_node(outer, i);
	return NULL;
}

void outer_mark_callers(const struct outer_function *outer, const Dwarf_Die *instance,
			uint8_t *marks)
{
	const struct inline_node *own = outer_find_node(outer, instance);

	for (int at = own ? own->parent : 0; at > 0; at = outer_node(outer, at)->parent) {
		struct inline_node *caller = outer_node(outer, at);
		struct line_range lines = outer_line_range(outer, &caller->die);

		if (caller->line == own->line && same_source_file(caller->file, own->file))
			continue;
		for (size_t i = 0; i < outer->rows->len; i++) {
			const struct line_row *row =
				&g_array_index(outer->rows, struct line_row, i);
			int insn = row->is_statement && line_range_has(&lines, row)
					   ? flow_find(outer->flow, row->address)
					   : -1;

			if (insn >= 0)
				marks[insn] |= MARK_NEW_BEFORE;
		}
	}
}

/* How far an address is from an instance's code: 0 within it, and more before it than after. */
static uint64_t distance(const struct debug *debug, Dwarf_Die *die, uint64_t address)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));
	uint64_t least = UINT64_MAX;
	Dwarf_Addr entry;

	die_ranges(debug, die, ranges);
	if (ranges_contain(ranges, address))
		return 0;
	if (die_entry(die, &entry) && debug_to_image(debug, entry, &entry) && entry == address)
		return 1;
	for (size_t i = 0; i < ranges->len; i++) {
		const struct pc_range *range = &g_array_index(ranges, struct pc_range, i);

		least = MIN(least, address >= range->end ? address - range->end + 2
							 : range->start - address + UINT32_MAX);
	}
	return least;
}

/* Whether the address is in an instance's code, and not in that of an instance within it. */
static bool is_innermost(const struct outer_function *outer, Dwarf_Die *instance, uint64_t address)
{
	const struct inline_node *own = outer_find_node(outer, instance);

	if (!own || !debug_to_link(outer->image->debug, address, &address) ||
	    dwarf_haspc(instance, address) != 1)
		return false;

	int index = (int)(own - outer_node(outer, 0));
	for (size_t i = index + 1;
	     i < outer->inline_tree->len && outer_node(outer, i)->parent >= index; i++)
		if (dwarf_haspc(&outer_node(outer, i)->die, address) == 1)
			return false;
	return true;
}

bool instance_owns_row(const struct outer_function *outer, Dwarf_Die *instance,
		       const struct line_row *row)
{
	if (outer->style == ROWS_GO)
		return is_innermost(outer, instance, row->address);

	unsigned line = die_line(instance);
	const char *file = die_file(instance);
	const struct inline_node *owner = NULL;
	uint64_t least = UINT64_MAX;

	for (size_t i = 0; i < outer->inline_tree->len; i++) {
		struct inline_node *node = outer_node(outer, i);

		/*
		 * A callee with no DW_AT_decl_line has no line range: only its code tells its rows.
		 */
		if (i && !node->line && !distance(outer->image->debug, &node->die, row->address))
			return false;
		if (node->line != line || node->is_continuation ||
		    !same_source_file(node->file, file))
			continue;

		uint64_t far = distance(outer->image->debug, &node->die, row->address);
		bool is_same = g_strcmp0(die_string(&node->die, DW_AT_name),
					 die_string(instance, DW_AT_name)) == 0;

		if (is_same && far <= least) {
			least = far;
			owner = node;
		}
	}
	return owner && owner->die.addr == instance->addr;
}
