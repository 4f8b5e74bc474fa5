/* A name is listed if its symbol can be probed, or else some instance that DWARF has of it. */
#include "resolver/site/function_names.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/ifunc.h"

static bool is_probeable(struct image *image, const struct index_instance *instance)
{
	struct symbol enclosing;
	uint64_t address;

	if (!debug_to_image(image->debug, instance->address, &address))
		return false;
	enclosing_symbol(image, address, "", &enclosing);
	return !image->ops->obstacle(image, &enclosing, address);
}

static bool is_listed(struct image *image, const struct symbol *symbol)
{
	if (symbol->kind == SYMBOL_FRAGMENT || image->ops->obstacle(image, symbol, symbol->address))
		return false;
	if (symbol->kind == SYMBOL_PART) {
		for (const struct symbol *other = symbols_named(image->symbols, symbol->name);
		     other; other = other->next)
			if (other->kind < SYMBOL_PART)
				return false;

		const struct debug *debug = image_dwarf(image);
		const struct index_name *name =
			debug ? index_named(debug->index, symbol->name) : NULL;

		return !name || name->count == name->out_of_line;
	}
	if (!symbol->is_indirect)
		return true;

	g_autoptr(GArray) addresses = ifunc_implementations(image, symbol);
	return addresses;
}

void function_names_add(struct image *image, GPtrArray *names)
{
	const struct debug *debug = image_dwarf(image);

	for (size_t i = 0; i < image->symbols->functions->len; i++)
		if (is_listed(image, symbols_get(image->symbols, i)))
			g_ptr_array_add(names, (char *)symbols_get(image->symbols, i)->name);

	for (uint32_t i = 0; debug && i < debug->index->name_count; i++) {
		const struct index_name *name = &debug->index->names[i];
		const struct index_instance *instances = debug->index->instances + name->first;

		/* An out-of-line copy is listed under its symbol's names, if it has any. */
		for (uint32_t j = image->in_kernel ? name->out_of_line : 0; j < name->count; j++) {
			if (!instances[j].is_wrapper &&
			    (instances[j].is_inlined ||
			     !symbols_at(image->symbols, instances[j].address)) &&
			    is_probeable(image, &instances[j])) {
				g_ptr_array_add(names, (char *)index_text(debug->index, i));
				break;
			}
		}
	}
}
