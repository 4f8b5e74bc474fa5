/*
 * resolver/value works out how to read variables, and sees a position only as a pc_context. This
 * fills one in, and answers the questions that it asks back about the image: its globals, types and
 * symbols.
 */
#include "resolver/site/context/position_context.h"

#include "resolver/site/context/dwarf_context.h"
#include "resolver/site/context/register_use.h"
#include "resolver/site/context/static_variable.h"
#include "resolver/symbol/kernel/kernel.h"
#include "resolver/symbol/program.h"

#include <dwarf.h>

#define CLOCK_VARIABLE "jiffies_64"

/* Without CONFIG_KALLSYMS_ALL, the only data in kallsyms are some bounds of sections. */
static bool lists_all_data(const struct image *image)
{
	return image->in_kernel &&
	       (image->is_module ? image->symbols->variables->len != 0
				 : symbols_variable(image->symbols, "init_task") != NULL);
}

static bool find_global(const struct pc_context *context, const char *name, Dwarf_Die *die)
{
	/* A mistyped name is common, and would otherwise cost a walk through every unit. */
	if (lists_all_data(context->image) && !symbols_variable(context->image->symbols, name))
		return false;
	return image_dwarf(context->image) &&
	       debug_definition(context->image->debug, DW_TAG_variable, name, die);
}

static bool find_type(const struct pc_context *context, int tag, const char *name, Dwarf_Die *die)
{
	return image_dwarf(context->image) &&
	       debug_definition(context->image->debug, tag, name, die);
}

static const GArray *find_types(const struct pc_context *context, const char *name)
{
	return image_dwarf(context->image) ? debug_types(context->image->debug, name) : NULL;
}

static bool find_symbol(const struct pc_context *context, const char *name, uint64_t *address,
			enum storage *storage)
{
	const struct image *owner =
		context->in_kernel ? kernel_variable_owner(context->image, name) : context->image;
	const struct data_symbol *variable = symbols_variable(owner->symbols, name);

	if (!variable && !context->in_kernel)
		variable = static_variable_named(context, name);
	if (!variable)
		return false;
	*address = owner->hides_addresses ? 0 : variable->address;
	*storage = variable->storage;
	return true;
}

static const char *file_of(const struct pc_context *context, const char *name)
{
	const struct data_symbol *variable = symbols_variable(context->image->symbols, name)
						     ?: static_variable_named(context, name);

	return variable ? variable->file : NULL;
}

static enum storage storage_at(const struct pc_context *context, Dwarf_Addr link_address)
{
	return context->in_kernel && context->image->debug
		       ? storage_in_kernel_file(context->image->debug->elf, link_address)
		       : STORAGE_STATIC;
}

static const struct tls_layout *find_tls(const struct pc_context *context)
{
	return program_tls(context->image);
}

static bool relocate(const struct pc_context *context, Dwarf_Addr link_address, uint64_t *address)
{
	return !context->image->hides_addresses && context->image->debug &&
	       debug_to_image(context->image->debug, link_address, address);
}

static bool has_alias(const struct pc_context *context, const char *name)
{
	const struct symbol *own = symbols_named(context->image->symbols, context->symbol);
	const struct symbol *other = symbols_named(context->image->symbols, name);

	return own && other && own->address == other->address;
}

static bool shares_name(const struct image *image, const struct symbol *enclosing)
{
	for (const struct symbol *other = symbols_named(image->symbols, enclosing->name); other;
	     other = other->next)
		if (other->address != enclosing->address && other->kind == SYMBOL_WHOLE)
			return true;
	return false;
}

void position_context(const struct position *position, struct pc_context *context, Dwarf_Die *die)
{
	static const struct pc_lookups lookups = {.global = find_global,
						  .type = find_type,
						  .symbol = find_symbol,
						  .relocate = relocate,
						  .file_of = file_of,
						  .alias = has_alias,
						  .types = find_types,
						  .tls = find_tls,
						  .result_is_idle = result_is_unused,
						  .argument_is_idle = argument_is_unused,
						  .storage = storage_at};
	const struct copy *copy = position->copy;
	struct image *image = copy->image;

	*context = (struct pc_context){
		.arch = image->arch,
		.limits = image->options->limits,
		.lookups = &lookups,
		.image = image,
		.pc_kind = position->pc_kind,
		.in_kernel = image->in_kernel,
		.is_go = copy->symbol.is_go,
		.shares_frame = position->shares_frame,
		.signature_changed = copy->symbol.kind != SYMBOL_WHOLE ||
				     (position->is_late && position->pc_kind == PC_ENTRY),
		.is_late = position->is_late,
		.deltas = position->deltas,
		.name_is_shared = image->in_kernel && shares_name(image, &copy->symbol),
		.symbol = copy->symbol.raw,
		.address = image->hides_addresses ? 0 : position->address,
		.line = position->line,
		.btf = image->ops->btf ? image->ops->btf(image) : NULL,
		.tracefs = image->in_kernel ? image->options->tracefs : NULL,
		.dwarf_problem = image_dwarf_problem(image),
	};
	if (image_program(image))
		program_file_offset(image_program(image), position->address, PF_X,
				    &context->file_offset);
	position_dwarf_context(position, context, die);
	if (image_dwarf(image) && debug_dwarf(image->debug))
		context->module = image->debug->module;
}

void types_context(struct image *image, const char *name, struct pc_context *context,
		   Dwarf_Die *die)
{
	static const struct pc_lookups lookups = {.type = find_type};

	context->lookups = &lookups;
	context->image = image;
	context->btf = image->ops->btf ? image->ops->btf(image) : NULL;
	if (context->btf)
		return;
	image_search(image);
	if (find_type(context, DW_TAG_structure_type, name, die))
		context->function = die;
}

void image_types_context(struct image *image, struct pc_context *context, Dwarf_Die *unit)
{
	static const struct pc_lookups lookups = {.type = find_type};
	Dwarf_CU *first;

	context->lookups = &lookups;
	context->image = image;
	context->btf = image->ops->btf ? image->ops->btf(image) : NULL;
	if (!context->btf && image_dwarf(image) && debug_dwarf(image->debug) &&
	    dwarf_get_units(image->debug->dwarf, NULL, &first, NULL, NULL, unit, NULL) == 0)
		context->function = unit;
}

/* The linker defines `jiffies`, so only the units that use it have its type. */
void timer_context(struct image *kernel, struct pc_context *context)
{
	static const struct pc_lookups lookups = {.global = find_global,
						  .type = find_type,
						  .symbol = find_symbol,
						  .relocate = relocate,
						  .storage = storage_at};
	const struct data_symbol *clock = symbols_variable(kernel->symbols, CLOCK_VARIABLE);
	Dwarf_Die definition;

	context->lookups = &lookups;
	context->image = kernel;
	context->address = clock && !kernel->hides_addresses ? clock->address : 0;
	context->btf = kernel->ops->btf(kernel);
	context->dwarf_problem = image_dwarf_problem(kernel);
	if (image_dwarf(kernel) && debug_dwarf(kernel->debug))
		context->module = kernel->debug->module;
	if (find_global(context, CLOCK_VARIABLE, &definition))
		dwarf_diecu(&definition, &context->unit, NULL, NULL);
}
