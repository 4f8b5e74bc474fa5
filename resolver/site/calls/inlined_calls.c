#include "resolver/site/calls/inlined_calls.h"

#include "resolver/common/name_list.h"
#include "resolver/site/code/enclosing.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>

struct inlined_search {
	struct index *index;
	uint32_t unit;
	GArray *calls;
};

/* An entry that the index leaves out has no code, or is only the rest of its parent's call. */
static void add_children(const struct inlined_search *search, Dwarf_Die *parent, unsigned caller,
			 unsigned depth)
{
	Dwarf_Die child;

	if (depth == DEEPEST_DIE)
		return;
	for_each_child (&child, parent) {
		int tag = dwarf_tag(&child);
		const char *name = tag == DW_TAG_inlined_subroutine
					   ? index_inlined_name(search->index, search->unit,
								dwarf_dieoffset(&child))
					   : NULL;

		if (name) {
			struct inlined_call call = {name, caller, child};

			g_array_append_val(search->calls, call);
			add_children(search, &child, search->calls->len, depth + 1);
		} else if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) {
			add_children(search, &child, caller, depth + 1);
		}
	}
}

GArray *inlined_calls_in(struct image *image, const struct index_instance *instance)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct inlined_call));
	Dwarf_Die die;

	if (instance && debug_die(image->debug, instance, &die))
		add_children(&(struct inlined_search){image->debug->index, instance->unit, calls},
			     &die, 0, 0);
	return calls;
}

static struct inlined_call *call_numbered(GArray *calls, unsigned number)
{
	return number ? &g_array_index(calls, struct inlined_call, number - 1) : NULL;
}

const struct inlined_call *inlined_call_at(struct image *image, GArray *calls, uint64_t address)
{
	unsigned innermost = 0;

	if (!calls->len || !debug_to_link(image->debug, address, &address))
		return NULL;
	for (unsigned number = 1; number <= calls->len; number++) {
		struct inlined_call *call = call_numbered(calls, number);

		if (call->caller == innermost && dwarf_haspc(&call->die, address) > 0)
			innermost = number;
	}
	return call_numbered(calls, innermost);
}

const struct inlined_call *inlined_caller_of(GArray *calls, const struct copy *copy)
{
	for (unsigned number = 1; number <= calls->len; number++) {
		struct inlined_call *call = call_numbered(calls, number);

		if (dwarf_dieoffset(&call->die) == copy->instance->die)
			return call_numbered(calls, call->caller);
	}
	return NULL;
}

const char *function_name_at(struct image *image, uint64_t address)
{
	const struct symbol *symbol = symbols_at(image->symbols, address);
	const struct index_instance *instance = symbol ? NULL : enclosing_instance(image, address);

	if (instance)
		return index_text(image->debug->index, instance->name);
	return symbol ? symbol->name : NULL;
}

char *inlining_callers_text(GArray *copies, unsigned most)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();

	for (size_t i = 0; i < copies->len; i++) {
		const struct copy *copy = copies_get(copies, i);
		const char *name = copy->is_inlined && !copy->is_continuation &&
						   copy->symbol.obstacle != OBSTACLE_INIT
					   ? function_name_at(copy->image, copy->address)
					   : NULL;

		if (name)
			g_ptr_array_add(all, (char *)name);
	}
	if (!all->len)
		return NULL;

	g_autoptr(GPtrArray) names = names_sorted(all);
	GString *text = g_string_new(names->pdata[0]);

	for (unsigned i = 1; i < MIN(names->len, most); i++)
		g_string_append_printf(text, "%s%s", i + 1 == names->len ? " and " : ", ",
				       (char *)names->pdata[i]);
	if (names->len > most)
		g_string_append_printf(text, " and %u more", names->len - most);
	return g_string_free(text, FALSE);
}
