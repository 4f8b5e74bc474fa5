/* The rows of a host's line table, and which of its tenants each belongs to. */
#include "resolver/site/host.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/line_table.h"

#include <dwarf.h>
#include <string.h>

static int add_tenant(struct host *host, Dwarf_Die *die, int parent)
{
	struct tenant tenant = {*die, die_file(die), die_line(die), parent,
				parent >= 0 && die_continues(die, &host_tenant(host, parent)->die)};

	g_array_append_val(host->tenants, tenant);
	return (int)host->tenants->len - 1;
}

static void add_tenants(struct host *host, Dwarf_Die *scope, int parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth++ > DEEPEST_DIE)
		return;
	for_each_child (&die, scope) {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			add_tenants(host, &die, add_tenant(host, &die, parent), depth);
		else if (dwarf_tag(&die) != DW_TAG_subprogram)
			add_tenants(host, &die, parent, depth);
	}
}

static void add_rows(struct host *host, struct span span)
{
	struct rows table;
	Dwarf_Addr start;

	if (!debug_to_link(host->image->debug, span.start, &start))
		return;
	for (size_t i = rows_find(&host->die, start, &table); i < table.count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(table.lines, i);
		struct row row = {.file = dwarf_linesrc(line, NULL, NULL)};
		Dwarf_Addr address = 0;
		bool ends = false;
		int number = 0;
		int column = 0;

		dwarf_lineaddr(line, &address);
		row.address = span.start + (address - start);
		if (row.address >= span.end)
			return;
		dwarf_lineendsequence(line, &ends);
		dwarf_linebeginstatement(line, &row.is_statement);
		dwarf_lineno(line, &number);
		dwarf_linecol(line, &column);
		row.line = number;
		row.column = column;
		if (!ends)
			g_array_append_val(host->rows, row);
	}
}

/*
 * LLVM writes no row while the line stays the same, even where a jump lands or another instance
 * begins. This repeats the row at each such position; an instance begins with a statement.
 */
static void add_implied_rows(struct host *host)
{
	const struct flow *flow = host->flow;
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct span));
	g_autoptr(GArray) written = g_steal_pointer(&host->rows);
	g_autofree bool *begins = g_new0(bool, flow->count + 1);
	struct row row = {0};
	size_t next = 0;

	for (size_t i = 0; i < host->tenants->len; i++)
		die_spans(host->image->debug, &host_tenant(host, i)->die, spans);
	for (size_t i = 0; i < spans->len; i++)
		begins[flow_find(flow, g_array_index(spans, struct span, i).start) + 1] = true;

	host->rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	for (int i = 0; i < flow->count; i++) {
		const struct instruction *step = &flow->steps[i];

		while (next < written->len &&
		       g_array_index(written, struct row, next).address <= step->address) {
			row = g_array_index(written, struct row, next++);
			g_array_append_val(host->rows, row);
		}
		if (row.address != step->address && !step->is_padding &&
		    (begins[i + 1] || !flow_only_follows(flow, i))) {
			row.address = step->address;
			g_array_append_val(host->rows, row);
		}
		if (begins[i + 1] && host->rows->len && row.address == step->address)
			g_array_index(host->rows, struct row, host->rows->len - 1).is_statement =
				true;
	}
}

static enum row_style style_of(const char *producer)
{
	const char *level = g_strrstr(producer, " -O");

	if (strstr(producer, "clang"))
		return ROWS_BY_LAYOUT;
	return g_str_has_prefix(producer, "GNU") && level && level[3] != '0' ? ROWS_EXACT
									     : ROWS_PLAIN;
}

bool host_read_source(struct host *host)
{
	if (host->rows || !host->has_die)
		return host->rows;
	host->rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	host->tenants = g_array_new(FALSE, FALSE, sizeof(struct tenant));
	host->style = style_of(die_unit_string(&host->die, DW_AT_producer) ?: "");
	add_tenants(host, &host->die, add_tenant(host, &host->die, -1), 0);
	for (size_t i = 0; i < host->spans->len; i++)
		add_rows(host, g_array_index(host->spans, struct span, i));

	if (host->style == ROWS_BY_LAYOUT && host->flow && host->flow->is_whole)
		add_implied_rows(host);

	struct extent own = host_extent(host, &host->die);
	for (size_t i = 0; i < host->rows->len; i++) {
		struct row *row = &g_array_index(host->rows, struct row, i);

		row->is_hosts = extent_holds(&own, row);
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
 * DWARF says where a function begins but not where it ends, and a row can lie outside the ranges of
 * its instance. But only tenants have rows here, so a function's lines run up to the next one's.
 */
struct extent host_extent(const struct host *host, Dwarf_Die *function)
{
	struct extent extent = {die_file(function), die_line(function), UINT_MAX};

	for (size_t i = 0; i < host->tenants->len; i++) {
		struct tenant *tenant = host_tenant(host, i);

		if (tenant->line > extent.first && tenant->line <= extent.last &&
		    same_source_file(tenant->file, extent.file) && !is_closure(&tenant->die))
			extent.last = tenant->line - 1;
	}
	return extent;
}

bool extent_holds(const struct extent *extent, const struct row *row)
{
	return row->line && row->line >= extent->first && row->line <= extent->last && row->file &&
	       (row->file == extent->file || same_source_file(row->file, extent->file));
}

struct tenant *host_find_tenant(const struct host *host, const Dwarf_Die *instance)
{
	for (size_t i = 0; i < host->tenants->len; i++)
		if (host_tenant(host, i)->die.addr == instance->addr)
			return host_tenant(host, i);
	return NULL;
}

void host_mark_callers(const struct host *host, const Dwarf_Die *instance, uint8_t *marks)
{
	const struct tenant *own = host_find_tenant(host, instance);

	for (int at = own ? own->parent : 0; at > 0; at = host_tenant(host, at)->parent) {
		struct tenant *caller = host_tenant(host, at);
		struct extent extent = host_extent(host, &caller->die);

		if (caller->line == own->line && same_source_file(caller->file, own->file))
			continue;
		for (size_t i = 0; i < host->rows->len; i++) {
			const struct row *row = &g_array_index(host->rows, struct row, i);
			int step = row->is_statement && extent_holds(&extent, row)
					   ? flow_find(host->flow, row->address)
					   : -1;

			if (step >= 0)
				marks[step] |= MARK_NEW_BEFORE;
		}
	}
}

/* How far an address is from an instance's code: 0 within it, and more before it than after. */
static uint64_t distance(const struct debug *debug, Dwarf_Die *die, uint64_t address)
{
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct span));
	uint64_t least = UINT64_MAX;
	Dwarf_Addr entry;

	die_spans(debug, die, spans);
	if (spans_hold(spans, address))
		return 0;
	if (die_entry(die, &entry) && debug_to_image(debug, entry, &entry) && entry == address)
		return 1;
	for (size_t i = 0; i < spans->len; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);

		least = MIN(least, address >= span->end ? address - span->end + 2
							: span->start - address + UINT32_MAX);
	}
	return least;
}

bool host_gives_row(const struct host *host, Dwarf_Die *instance, const struct row *row)
{
	unsigned line = die_line(instance);
	const char *file = die_file(instance);
	const struct tenant *owner = NULL;
	uint64_t least = UINT64_MAX;

	for (size_t i = 0; i < host->tenants->len; i++) {
		struct tenant *tenant = host_tenant(host, i);

		/* With no first line to end the extent, only its code tells a callee's rows. */
		if (i && !tenant->line && !distance(host->image->debug, &tenant->die, row->address))
			return false;
		if (tenant->line != line || tenant->is_continuation ||
		    !same_source_file(tenant->file, file))
			continue;

		uint64_t far = distance(host->image->debug, &tenant->die, row->address);
		bool is_same = g_strcmp0(die_string(&tenant->die, DW_AT_name),
					 die_string(instance, DW_AT_name)) == 0;

		if (is_same && far <= least) {
			least = far;
			owner = tenant;
		}
	}
	return owner && owner->die.addr == instance->addr;
}
