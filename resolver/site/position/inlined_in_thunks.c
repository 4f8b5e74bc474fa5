/*
 * GCC may copy a virtual method's body into its thunk, and writes no DWARF for that copy. A
 * function that is inlined in the method is then inlined in the thunk too, at an unknown address.
 *
 * If each call of the method enters the inlined function exactly once, as it does the destructor of
 * a base class, the thunk's entry can stand for that, with all values unknown. Otherwise the user
 * is told that the thunk is not seen.
 */
#include "resolver/site/position/inlined_in_thunks.h"

#include "resolver/site/code/flow_walk.h"
#include "resolver/site/copy/forwarding.h"
#include "resolver/site/copy/wrappers.h"
#include "resolver/site/folding/identify.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

static int compare_addresses(const struct copy *first, const struct copy *second)
{
	return (first->address > second->address) - (first->address < second->address);
}

/* The thunks (struct copy) that have the outer function's body, and no DWARF. */
static GArray *undescribed_thunks(const struct copy *inlined)
{
	struct copy method = copy_of_symbol(inlined->image, &inlined->symbol);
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
	return !edges->len && flow_always_passes(flow, marks);
}

static bool takes_plain_probe(const struct copy *thunk)
{
	owned(outer_function) outer = NULL;
	const struct flow *flow = outer_function_of(thunk, &outer)->flow;

	return flow && !flow->insns[flow->entry].refuses_uprobe && runs_once(flow, thunk->address);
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

bool positions_in_thunks(struct position_set *set, const struct copy *copy, size_t first,
			 GError **error)
{
	if (copy->image->in_kernel || !is_mangled(copy->symbol.raw) || set->positions->len == first)
		return true;

	struct outer_function *outer = outer_function_of(copy, &set->cache.outer);
	if (!outer->has_die || !outer->flow || !die_number(&outer->die, DW_AT_virtuality))
		return true;

	g_autoptr(GArray) thunks = undescribed_thunks(copy);
	struct position position = g_array_index(set->positions, struct position, first);
	bool is_once = set->positions->len == first + 1 && position.pc_kind == PC_INLINED_ENTRY &&
		       runs_once(outer->flow, position.address);

	position.moved_from = position.address;
	position.deltas.unknown = UINT32_MAX;
	for (size_t i = 0; i < thunks->len; i++) {
		const struct copy *thunk = copies_get(thunks, i);

		position.address = thunk->address;
		if (!is_once || !takes_plain_probe(thunk) || is_taken(set->positions, &position))
			position_set_note(
				set, "cannot see %s inlined in %s, a thunk that DWARF leaves out",
				copy->function, thunk->symbol.raw);
		else if (!position_set_add(set, position, error))
			return false;
	}
	return true;
}
