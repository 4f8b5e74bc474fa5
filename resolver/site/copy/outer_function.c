/*
 * Finds the code of a copy's outer function: by its DIE's ranges, or without DWARF by its symbol
 * and those of its .cold fragments.
 */
#include "resolver/site/copy/outer_function.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/pc_range.h"

static void add_symbol_range(GArray *ranges, const struct symbol *symbol)
{
	struct pc_range range = {symbol->address, symbol->address + symbol->size};

	g_array_append_val(ranges, range);
}

static void symbol_ranges(const struct image *image, const struct symbol *symbol, GArray *ranges)
{
	g_autofree char *prefix = g_strconcat(symbol->raw, ".cold", NULL);

	add_symbol_range(ranges, symbol);
	for (const struct symbol *other = symbols_named(image->symbols, symbol->name); other;
	     other = other->next)
		if (g_str_has_prefix(other->raw, prefix) &&
		    (!symbol->file || symbol->file == other->file))
			add_symbol_range(ranges, other);
}

struct outer_function *outer_function_of(const struct copy *copy, struct outer_function **cache)
{
	struct image *image = copy->image;
	const struct index_instance *instance =
		copy->is_inlined ? enclosing_instance(image, copy->address) : copy->instance;
	uint64_t entry = copy->symbol.address;

	if (instance && !debug_to_image(image->debug, instance->address, &entry))
		instance = NULL;

	uint64_t described = entry;
	if (instance)
		entry = start_with_padding(image, entry);
	/* Assembly can have several symbols within what DWARF takes for one function. */
	if (!copy->is_inlined && copy->symbol.kind != SYMBOL_FRAGMENT && entry != copy->address) {
		instance = NULL;
		entry = copy->address;
	}
	if (*cache && (*cache)->image == image && (*cache)->entry == entry)
		return *cache;

	struct outer_function *outer = g_new0(struct outer_function, 1);
	outer->image = image;
	outer->entry = entry;
	outer->ranges = g_array_new(FALSE, FALSE, sizeof(struct pc_range));
	outer->has_die = instance && debug_die(image->debug, instance, &outer->die);
	if (outer->has_die)
		die_ranges(image->debug, &outer->die, outer->ranges);
	else
		symbol_ranges(image, &copy->symbol, outer->ranges);
	for (size_t i = 0; outer->has_die && i < outer->ranges->len; i++)
		if (g_array_index(outer->ranges, struct pc_range, i).start == described)
			g_array_index(outer->ranges, struct pc_range, i).start = entry;
	outer->flow = flow_new(image, outer->ranges, entry);

	g_clear_pointer(cache, outer_function_free);
	return *cache = outer;
}

void outer_function_free(struct outer_function *outer)
{
	g_clear_pointer(&outer->flow, flow_free);
	g_array_unref(outer->ranges);
	g_clear_pointer(&outer->rows, g_array_unref);
	g_clear_pointer(&outer->inline_tree, g_array_unref);
	g_free(outer);
}
