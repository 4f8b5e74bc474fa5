/* A place as the binding of values sees it. */
#include "resolver/site/callers.h"
#include "resolver/site/places.h"
#include "resolver/site/statics.h"
#include "resolver/symbol/kernel.h"
#include "resolver/symbol/program.h"

#include <dwarf.h>

/* Without CONFIG_KALLSYMS_ALL, the only data in kallsyms are some bounds of sections. */
static bool lists_all_data(const struct image *image)
{
	return image->in_kernel &&
	       (image->is_module ? image->symbols->variables->len != 0
				 : symbols_variable(image->symbols, "init_task") != NULL);
}

static bool find_global(const struct spot *spot, const char *name, Dwarf_Die *die)
{
	/* A mistyped name is common, and would otherwise cost a walk through every unit. */
	if (lists_all_data(spot->image) && !symbols_variable(spot->image->symbols, name))
		return false;
	return image_dwarf(spot->image) &&
	       debug_definition(spot->image->debug, DW_TAG_variable, name, die);
}

static bool find_type(const struct spot *spot, int tag, const char *name, Dwarf_Die *die)
{
	return image_dwarf(spot->image) && debug_definition(spot->image->debug, tag, name, die);
}

static bool find_symbol(const struct spot *spot, const char *name, uint64_t *address,
			enum storage *storage)
{
	const struct image *owner =
		spot->in_kernel ? kernel_variable_owner(spot->image, name) : spot->image;
	const struct variable *variable = symbols_variable(owner->symbols, name);

	if (!variable && !spot->in_kernel)
		variable = static_meant(spot, name);
	if (!variable)
		return false;
	*address = owner->hides_addresses ? 0 : variable->address;
	*storage = variable->storage;
	return true;
}

static enum storage storage_at(const struct spot *spot, Dwarf_Addr link_address)
{
	return spot->in_kernel && spot->image->debug
		       ? storage_in_kernel_file(spot->image->debug->elf, link_address)
		       : STORAGE_STATIC;
}

static bool relocate(const struct spot *spot, Dwarf_Addr link_address, uint64_t *address)
{
	return !spot->image->hides_addresses && spot->image->debug &&
	       debug_to_image(spot->image->debug, link_address, address);
}

static bool has_alias(const struct spot *spot, const char *name)
{
	const struct symbol *own = symbols_named(spot->image->symbols, spot->symbol);
	const struct symbol *other = symbols_named(spot->image->symbols, name);

	return own && other && own->address == other->address;
}

static bool shares_name(const struct image *image, const struct symbol *holder)
{
	for (const struct symbol *other = symbols_named(image->symbols, holder->name); other;
	     other = other->next)
		if (other->address != holder->address && other->kind == SYMBOL_WHOLE)
			return true;
	return false;
}

void place_spot(const struct place *place, struct spot *spot, Dwarf_Die *die)
{
	static const struct spot_lookups lookups = {find_global,      find_type, find_symbol,
						    relocate,	      has_alias, result_is_idle,
						    argument_is_idle, storage_at};
	const struct copy *copy = place->copy;
	struct image *image = copy->image;

	*spot = (struct spot){
		.arch = image->arch,
		.lookups = &lookups,
		.image = image,
		.moment = place->moment,
		.in_kernel = image->in_kernel,
		.is_go = copy->holder.is_go,
		.shares_frame = place->shares_frame,
		.signature_changed = copy->holder.kind != SYMBOL_WHOLE ||
				     (place->is_late && place->moment == MOMENT_ENTRY),
		.is_late = place->is_late,
		.drift = place->drift,
		.name_is_shared = image->in_kernel && shares_name(image, &copy->holder),
		.symbol = copy->holder.raw,
		.address = image->hides_addresses ? 0 : place->address,
		.line = place->line,
		.btf = image->ops->btf ? image->ops->btf(image) : NULL,
		.tracefs = image->in_kernel ? image->context->options.tracefs : NULL,
		.dwarf_problem = image_dwarf_problem(image),
	};
	if (image_program(image))
		program_file_offset(image_program(image), place->address, PF_X, &spot->file_offset);
	place_describe(place, spot, die);
	if (image_dwarf(image) && debug_dwarf(image->debug))
		spot->module = image->debug->module;
}
