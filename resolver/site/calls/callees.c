/*
 * A function's code can lie under several symbols. Going from one to the next, as from f to
 * f.part.0 or f.cold, looks like a call or a tail call, so those are followed and not reported.
 */
#include "resolver/site/calls/callees.h"

#include "resolver/site/calls/inlined_calls.h"
#include "resolver/symbol/elf/variants.h"

#include <string.h>

struct callee_search {
	struct callees *callees;
	GHashTable *places;  /* in the list, plus 1; by symbol, import or address */
	GHashTable *scanned; /* the starts of ranges */
};

bool call_stays_within(const struct direct_call *call, const struct image *image,
		       const struct symbol *from)
{
	const struct symbol *to = call->to.symbol;

	if (!to || !from || call->to.image != image)
		return false;
	if (to->kind == SYMBOL_FRAGMENT)
		return true;
	if (strcmp(to->name, from->name) != 0)
		return false;
	if (from->kind == SYMBOL_FRAGMENT && call->is_jump)
		return true;
	return to->address != from->address &&
	       ((to->kind == SYMBOL_PART && from->kind < SYMBOL_PART) ||
		(to->kind != from->kind && (call->is_jump || to->is_go)) ||
		may_lead_to(from->raw, to->raw));
}

static const char *name_of(struct callees *callees, const struct destination *to)
{
	if (!to->import)
		return to->symbol ? to->symbol->name : function_name_at(to->image, to->address);

	g_autofree char *listed = symbols_listed_name(to->import);
	return g_string_chunk_insert(callees->names, listed);
}

static void add_callee(struct callee_search *search, const struct image *image,
		       const struct direct_call *call)
{
	const struct destination *to = &call->to;
	GArray *list = search->callees->list;
	void *key = to->image ? GSIZE_TO_POINTER(to->symbol ? (uintptr_t)to->symbol : to->address)
			      : (char *)to->import;
	unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(search->places, key));

	if (!place) {
		struct callee callee = {*to, name_of(search->callees, to),
					.is_foreign = to->image != image};

		g_array_append_val(list, callee);
		place = list->len;
		g_hash_table_insert(search->places, key, GUINT_TO_POINTER(place));
	}

	struct callee *callee = &g_array_index(list, struct callee, place - 1);
	callee->is_called |= !call->is_jump;
	callee->is_tail_called |= call->is_jump;
}

bool call_may_stay_within(const struct direct_call *call, const struct symbol *from)
{
	if (!call->is_jump || call->to.symbol || call->to.import)
		return false;

	const char *name = function_name_at(call->to.image, call->to.address);
	return !name || strcmp(name, from->name) == 0;
}

/* Adds to `ranges` as it finds more of the function. */
static bool search_ranges(struct callee_search *search, struct call_scan *scan,
			  const struct symbol *function, GArray *ranges, GError **error)
{
	for (size_t i = 0; i < ranges->len; i++) {
		struct pc_range range = g_array_index(ranges, struct pc_range, i);
		const struct symbol *from =
			symbols_at(scan->image->symbols, range.start) ?: function;

		if (!g_hash_table_add(search->scanned, GSIZE_TO_POINTER(range.start)))
			continue;
		g_array_set_size(scan->calls, 0);
		scan->calls_pointers = scan->jumps_indirectly = false;
		if (!call_scan_range(scan, range))
			return call_scan_refuse(scan->image, error);
		search->callees->calls_pointers |= scan->calls_pointers;
		search->callees->jumps_indirectly |= scan->jumps_indirectly;
		for (size_t j = 0; j < scan->calls->len; j++) {
			const struct direct_call *call =
				&g_array_index(scan->calls, struct direct_call, j);

			if (call_stays_within(call, scan->image, from)) {
				range = call_scan_extent(scan->image, call->to.symbol);
				g_array_append_val(ranges, range);
			} else if (!call_may_stay_within(call, from)) {
				add_callee(search, scan->image, call);
			}
		}
	}
	return true;
}

static struct callee_search search_new(void)
{
	struct callees *callees = g_new0(struct callees, 1);

	callees->list = g_array_new(FALSE, FALSE, sizeof(struct callee));
	callees->names = g_string_chunk_new(256);
	return (struct callee_search){callees, g_hash_table_new(NULL, NULL),
				      g_hash_table_new(NULL, NULL)};
}

static void search_clear(struct callee_search *search)
{
	g_clear_pointer(&search->callees, callees_free);
	g_hash_table_unref(search->places);
	g_hash_table_unref(search->scanned);
}

void copy_code(const struct copy *copy, GArray *ranges)
{
	struct pc_range range = call_scan_extent(copy->image, &copy->symbol);
	size_t before = ranges->len;
	Dwarf_Die die;

	/* Assembly can have several symbols within what DWARF takes for one function. */
	if (copy->instance && debug_die(copy->image->debug, copy->instance, &die) &&
	    (copy->is_inlined || !copy->symbol.size || copy->image->is_module))
		die_ranges(copy->image->debug, &die, ranges);
	if (ranges->len == before && !copy->is_inlined)
		g_array_append_val(ranges, range);
}

struct callees *callees_of_symbol(struct call_scan *scan, const struct symbol *function,
				  GError **error)
{
	__attribute__((cleanup(search_clear))) struct callee_search search = search_new();
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));
	struct pc_range range = call_scan_extent(scan->image, function);

	g_array_append_val(ranges, range);
	return search_ranges(&search, scan, function, ranges, error)
		       ? g_steal_pointer(&search.callees)
		       : NULL;
}

struct callees *callees_of_copy(struct call_scan *scan, const struct copy *copy, GError **error)
{
	__attribute__((cleanup(search_clear))) struct callee_search search = search_new();
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));

	copy_code(copy, ranges);
	return search_ranges(&search, scan, &copy->symbol, ranges, error)
		       ? g_steal_pointer(&search.callees)
		       : NULL;
}

void callees_free(struct callees *callees)
{
	g_array_unref(callees->list);
	g_string_chunk_free(callees->names);
	g_free(callees);
}
