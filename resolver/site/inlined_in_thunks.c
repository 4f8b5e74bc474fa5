/*
 * GCC describes nothing of a thunk into which it copied a method, so what the method inlines has no
 * instance there. If each run of the method enters an instance once, as it does the destructor of a
 * base class, the thunk's entry can stand for that.
 */
#include "resolver/site/folding.h"
#include "resolver/site/forwarding.h"
#include "resolver/site/wrappers.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

static int compare_addresses(const struct copy *first, const struct copy *second)
{
	return (first->address > second->address) - (first->address < second->address);
}

/* The thunks (struct copy) that hold a copy of an inlined copy's host, and no record of it. */
static GArray *undescribed_thunks(const struct copy *inlined)
{
	struct copy method = copy_of_symbol(inlined->image, &inlined->holder);
	GArray *copies = g_array_new(FALSE, FALSE, sizeof(struct copy));

	wrappers_find(&method, copies);
	g_array_append_val(copies, method);
	g_array_sort(copies, (GCompareFunc)compare_addresses);
	forwarding_mark(copies);
	for (size_t i = copies->len; i--;)
		if (copies_get(copies, i)->instance || copies_get(copies, i)->is_forwarder)
			g_array_remove_index(copies, i);
	return copies;
}

static bool runs_once(const struct flow *flow, uint64_t address)
{
	int site = flow_find(flow, address);

	if (site < 0)
		return false;

	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(int));
	g_autofree uint8_t *marks = g_new0(uint8_t, flow->count);
	g_autofree bool *everywhere = g_new(bool, flow->count);

	memset(everywhere, true, flow->count * sizeof(*everywhere));
	flow_back_edges(flow, site, everywhere, edges);
	marks[site] = MARK_SITE;
	return !edges->len && always_passes(flow, marks);
}

static bool takes_plain_probe(const struct copy *thunk)
{
	owned(host) host = NULL;
	const struct flow *flow = host_of(thunk, &host)->flow;

	return flow && !flow->steps[flow->entry].refuses_uprobe && runs_once(flow, thunk->address);
}

/* One site gives one event, even where it would stand for two instances. */
static bool is_taken(const GArray *positions, const struct position *position)
{
	for (size_t i = 0; i < positions->len; i++) {
		const struct position *other = &g_array_index(positions, struct position, i);

		if (other->address == position->address &&
		    strcmp(other->copy->function, position->copy->function) == 0)
			return true;
	}
	return false;
}

bool positions_in_thunks(struct survey *survey, const struct copy *copy, size_t first,
			 GError **error)
{
	if (copy->image->in_kernel || !is_mangled(copy->holder.raw) ||
	    survey->positions->len == first)
		return true;

	struct host *host = host_of(copy, &survey->host);
	if (!host->has_die || !host->flow || !die_number(&host->die, DW_AT_virtuality))
		return true;

	g_autoptr(GArray) thunks = undescribed_thunks(copy);
	struct position position = g_array_index(survey->positions, struct position, first);
	bool is_once = survey->positions->len == first + 1 &&
		       position.pc_kind == PC_INLINED_ENTRY &&
		       runs_once(host->flow, position.address);

	position.moved_from = position.address;
	position.drift.unknown = UINT32_MAX;
	for (size_t i = 0; i < thunks->len; i++) {
		const struct copy *thunk = copies_get(thunks, i);

		position.address = thunk->address;
		if (!is_once || !takes_plain_probe(thunk) || is_taken(survey->positions, &position))
			survey_note(survey,
				    "cannot see %s inlined in %s, a thunk that DWARF leaves out",
				    copy->function, thunk->holder.raw);
		else if (!survey_add(survey, position, error))
			return false;
	}
	return true;
}
