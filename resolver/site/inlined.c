/* Where an inlined instance is entered, from what the compiler recorded of it. */
#include "resolver/site/position.h"

#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>

static void mark(const struct flow *flow, uint8_t *marks, uint64_t address, enum mark mark)
{
	int step = flow_find(flow, address);

	if (step >= 0)
		marks[step] |= mark;
}

/* Whether a row at the function's name could mean something other than its entry. */
static bool name_is_ambiguous(const struct host *host, Dwarf_Die *die, const struct extent *name,
			      bool *is_split)
{
	bool has_sibling = false; /* one macro can define several functions */

	for (size_t i = 0; i < host->tenants->len; i++) {
		struct tenant *tenant = host_tenant(host, i);

		if (tenant->line != name->first || !same_source_file(tenant->file, name->file))
			continue;
		*is_split |= tenant->is_continuation;
		has_sibling |= die_origin(&tenant->die).addr != die_origin(die).addr;
	}
	return has_sibling;
}

/*
 * DWARF gives an instance one entry even when unrolling or jump threading has copied it. GCC starts
 * each of the copies with a row at the function's name; LLVM leaves only the instance's ranges.
 */
static void mark_other_entries(const struct host *host, Dwarf_Die *die, const GArray *spans,
			       uint8_t *marks)
{
	struct extent name = {die_file(die), die_line(die), 0};
	unsigned column = die_number(die, DW_AT_decl_column);

	name.last = name.first;
	for (size_t i = 0; host->style == ROWS_BY_LAYOUT && i < spans->len; i++)
		mark(host->flow, marks, g_array_index(spans, struct span, i).start, MARK_SITE);
	bool is_split = false;
	bool is_ambiguous = name_is_ambiguous(host, die, &name, &is_split);

	if (host->style != ROWS_EXACT || is_split)
		return;
	host_mark_callers(host, die, marks);
	for (size_t i = 0; i < host->rows->len; i++) {
		const struct row *row = &g_array_index(host->rows, struct row, i);

		if (!row->is_statement)
			continue;
		if (row->column == column && extent_holds(&name, row)) {
			if (is_ambiguous ? spans_hold(spans, row->address)
					 : host_gives_row(host, die, row))
				mark(host->flow, marks, row->address, MARK_SITE);
		} else if (row->is_hosts) {
			mark(host->flow, marks, row->address, MARK_NEW_BEFORE);
		}
	}
}

static bool is_same_call(Dwarf_Die *first, Dwarf_Die *second)
{
	return die_origin(first).addr == die_origin(second).addr &&
	       die_number(first, DW_AT_call_line) == die_number(second, DW_AT_call_line) &&
	       die_number(first, DW_AT_call_column) == die_number(second, DW_AT_call_column);
}

static int caller_of(const struct host *host, const struct tenant *tenant)
{
	int at = tenant->parent;

	while (at > 0 && host_tenant(host, at)->is_continuation)
		at = host_tenant(host, at)->parent;
	return at;
}

/* GCC may describe some of an instance's code as a second instance beside it, with no entry. */
static bool is_offcut(const struct host *host, Dwarf_Die *die)
{
	const struct tenant *own = host_find_tenant(host, die);

	if (host->style != ROWS_EXACT || !own || dwarf_hasattr(die, DW_AT_entry_pc))
		return false;
	for (size_t i = 0; i < host->tenants->len; i++) {
		struct tenant *other = host_tenant(host, i);

		if (caller_of(host, other) == caller_of(host, own) &&
		    dwarf_hasattr(&other->die, DW_AT_entry_pc) && is_same_call(&other->die, die))
			return true;
	}
	return false;
}

/* Where GCC merges the code of two copies, one keeps its entry on a jump to the other's. */
static bool jumps_to_twin(const struct host *host, Dwarf_Die *die, const uint8_t *marks, int site)
{
	const struct instruction *step = &host->flow->steps[site];
	int target = host->flow->jumps[site];

	if (host->style != ROWS_EXACT || step->transfer != TRANSFER_JUMP || target < 0 ||
	    target == site)
		return false;
	if (marks[target] & MARK_SITE)
		return true;
	for (size_t i = 0; i < host->tenants->len; i++) {
		struct tenant *other = host_tenant(host, i);
		Dwarf_Addr entry;

		if (other->die.addr != die->addr && !other->is_continuation &&
		    die_origin(&other->die).addr == die_origin(die).addr &&
		    dwarf_hasattr(&other->die, DW_AT_entry_pc) && die_entry(&other->die, &entry) &&
		    debug_to_image(host->image->debug, entry, &entry) && entry == step->target)
			return true;
	}
	return false;
}

/* Or it runs on into the other's, which is then also reached from before both. */
static bool runs_into_twin(const struct host *host, const uint8_t *marks, int site)
{
	const struct flow *flow = host->flow;
	int step = site;

	do
		step = flow->steps[step].transfer == TRANSFER_NONE ? flow_next(flow, step) : -1;
	while (step >= 0 && !marks[step]);
	if (host->style != ROWS_EXACT || step < 0 || !(marks[step] & MARK_SITE))
		return false;
	for (int i = flow->first_source[step]; i < flow->first_source[step + 1]; i++)
		if (flow->sources[i] < site)
			return true;
	return false;
}

/* A loop that holds none of the host's statements, and nothing outside the instance, is its own. */
static GArray *inner_back_edges(struct host *host, const GArray *spans, int head)
{
	const struct flow *flow = host->flow;
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(int));

	if (flow_only_follows(flow, head))
		return edges;

	g_autofree bool *inside = g_new(bool, flow->count);
	for (int i = 0; i < flow->count; i++)
		inside[i] = spans_hold(spans, flow->steps[i].address);
	host_read_source(host);
	for (size_t i = 0; i < host->rows->len; i++) {
		const struct row *row = &g_array_index(host->rows, struct row, i);
		int step = row->is_hosts && row->is_statement ? flow_find(flow, row->address) : -1;

		if (step >= 0)
			inside[step] = false;
	}
	if (spans_hold(spans, flow->steps[head].address))
		flow_back_edges(flow, head, inside, edges);
	return edges;
}

bool positions_of_inlined_entry(struct survey *survey, const struct copy *copy, GError **error)
{
	struct position position = {copy, copy->address, .pc_kind = PC_INLINED_ENTRY};
	struct host *host = copy->holder.obstacle ? NULL : host_of(copy, &survey->host);
	Dwarf_Die die;

	if (!host || !host->flow || !host->has_die || flow_find(host->flow, copy->address) < 0 ||
	    !copy_die(copy, &die))
		return survey_add(survey, position, error);

	const struct flow *flow = host->flow;
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct span));
	g_autofree uint8_t *marks = g_new0(uint8_t, flow->count);

	die_spans(copy->image->debug, &die, spans);
	mark(flow, marks, copy->address, MARK_SITE);
	if (host_read_source(host)) {
		if (is_offcut(host, &die))
			return true;
		mark_other_entries(host, &die, spans, marks);
		flow_once_per_run(flow, marks);
	}
	for (int i = 0; i < flow->count; i++) {
		if (!(marks[i] & MARK_SITE) || jumps_to_twin(host, &die, marks, i) ||
		    runs_into_twin(host, marks, i))
			continue;

		g_autoptr(GArray) edges = inner_back_edges(host, spans, i);
		position.address = flow->steps[i].address;
		if (!survey_add_entry(survey, position, i, edges, error))
			return false;
	}
	return true;
}
