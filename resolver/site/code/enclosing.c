/*
 * The symbol tables and DWARF both say which function an address is in, and do not always agree: a
 * stripped file may have no symbol for it, and DWARF may start the function after its padding.
 */
#include "resolver/site/code/enclosing.h"

#include "resolver/site/code/preamble.h"

static const struct index_instance *instance_over(struct image *image, uint64_t address)
{
	const struct debug *debug = image_dwarf(image);

	return debug && debug_to_link(debug, address, &address) ? index_at(debug->index, address)
								: NULL;
}

uint64_t start_with_padding(struct image *image, uint64_t start)
{
	const struct symbol *symbol = symbols_at(image->symbols, start);

	return symbol && symbol->address != start && !instance_over(image, symbol->address) &&
			       is_only_padding(image, symbol->address, start)
		       ? symbol->address
		       : start;
}

const struct index_instance *enclosing_instance(struct image *image, uint64_t address)
{
	const struct index_instance *instance = instance_over(image, address);
	const struct symbol *symbol =
		instance || !image_dwarf(image) ? NULL : symbols_at(image->symbols, address);

	while (symbol && ++address - symbol->address < MIN(symbol->size, LONGEST_PADDING + 1))
		if ((instance = instance_over(image, address)))
			return is_only_padding(image, symbol->address, address) ? instance : NULL;
	return instance;
}

bool enclosing_symbol(struct image *image, uint64_t address, const char *name,
		      struct symbol *enclosing)
{
	const struct symbol *symbol = symbols_at(image->symbols, address);

	if (symbol) {
		*enclosing = *symbol;
		return true;
	}

	const struct index_instance *around = enclosing_instance(image, address);
	*enclosing = (struct symbol){
		.address = address,
		.obstacle = image->in_kernel ? OBSTACLE_INIT : OBSTACLE_NONE,
	};
	if (around && debug_to_image(image->debug, around->address, &address) &&
	    address <= enclosing->address) {
		enclosing->address = address;
		name = index_text(image->debug->index, around->name);
	}
	enclosing->raw = enclosing->name = name;
	return false;
}
