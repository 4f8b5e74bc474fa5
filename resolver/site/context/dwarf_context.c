/*
 * To find a variable, resolver/value needs a function's DIE and the address at which to look in its
 * location lists. Mostly those are the copy's DIE and the position's address. But the lists may
 * start only after the preamble, and a wrapper or a folded function runs code that its own DIE does
 * not cover. At the entry of such code the arguments are where they would be at the function's own,
 * so the context is pointed there.
 */
#include "resolver/site/context/dwarf_context.h"

#include "resolver/site/code/preamble.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/variants.h"

#include <string.h>

/* LLVM starts its location lists after the preamble, in which no argument moves. */
static void skip_preamble(const struct copy *copy, struct pc_context *context, Dwarf_Addr entry)
{
	if (copy->is_inlined || copy->symbol.is_go || copy->symbol.kind == SYMBOL_FRAGMENT ||
	    context->pc - entry >= LONGEST_PREAMBLE || die_is_by_gcc(context->function))
		return;

	Dwarf_Addr end = entry + (past_preamble(copy->image, copy->address) - copy->address);
	context->list_shift += MAX(end, context->pc) - context->pc;
}

static void describe_by_instance(const struct position *position, struct pc_context *context,
				 Dwarf_Die *die)
{
	const struct copy *copy = position->copy;
	Dwarf_Addr entry;

	context->function = die;
	if (copy->is_inlined || copy->symbol.kind == SYMBOL_FRAGMENT)
		return;
	/* In padding that DWARF leaves out, all is as at the first instruction after it. */
	if (position->address >= copy->address)
		context->pc = MAX(context->pc, copy->instance->address);
	/* On ppc64le nothing before the local entry touches an argument. */
	if (position->pc_kind == PC_OFFSET && position->address <= copy_entry(copy))
		context->pc = copy->instance->address;
	if (debug_to_link(copy->image->debug, copy->address, &entry))
		skip_preamble(copy, context, entry);
}

/*
 * lld gives code that it dropped the address 0, or 1 in DWARF 4's lists. LLVM's lists count from
 * the start of a function and so still hold there; in GCC's, each entry has lost its own start.
 */
static void describe_codeless(const struct copy *copy, struct pc_context *context, Dwarf_Die *die)
{
	Dwarf_Half version = 0;

	if (copy->definition->is_inlined || die_is_by_gcc(die)) {
		*die = die_origin(die);
		context->list_shift = UINT64_MAX - context->pc;
		return;
	}
	dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	context->list_shift = (version < 5) - context->pc +
			      (past_preamble(copy->image, copy->address) - copy->address);
}

static void describe_by_definition(const struct position *position, struct pc_context *context,
				   Dwarf_Die *die)
{
	const struct copy *copy = position->copy;
	struct copy method = {copy->image, .instance = copy->definition};

	/*
	 * Go's wrappers and GCC's clones follow no standard convention, so only the DIE of the code
	 * itself says where the arguments are.
	 */
	if (copy->symbol.is_go ||
	    (copy->is_folded && strcmp(copy->symbol.name, copy->function) != 0)) {
		context->declaration = die_origin(die);
		if (copy->instance && debug_die(copy->image->debug, copy->instance, die))
			describe_by_instance(position, context, die);
		return;
	}
	/* The function's own DIE says nothing of this code between its entry and its return. */
	if (position->pc_kind == PC_OFFSET)
		return;
	context->function = die;
	if (copy->definition->is_inlined || !copy->definition->address) {
		describe_codeless(copy, context, die);
	} else if (debug_to_image(copy->image->debug, copy->definition->address, &method.address)) {
		context->pc = copy->definition->address;
		skip_preamble(&method, context, context->pc);
	}
}

/* A linker may fold a thunk that does not use `this` with its method, or with another thunk. */
static void find_thunk(const struct copy *copy, struct thunk *thunk)
{
	const struct symbols *symbols = copy->image->symbols;
	struct thunk other;

	if (!copy->is_wrapper || !thunk_read(copy->symbol.raw, thunk))
		*thunk = (struct thunk){0};
	for (const struct symbol *alias = symbols_at(symbols, copy->address); alias;
	     alias = symbols_next_alias(symbols, alias)) {
		if (thunk_read(alias->raw, &other) && strcmp(alias->raw, copy->symbol.raw) != 0 &&
		    is_same_function(alias->raw, copy->symbol.raw)) {
			thunk->is_virtual |= other.is_virtual || other.offset != thunk->offset;
			thunk->is_covariant |= other.is_covariant;
		}
	}
}

void position_dwarf_context(const struct position *position, struct pc_context *context,
			    Dwarf_Die *die)
{
	const struct copy *copy = position->copy;
	struct image *image = copy->image;

	if (copy_die(copy, die) && !die_is_from_go_table(die) &&
	    debug_to_link(image->debug, position->moved_from ?: position->address, &context->pc))
		(copy->definition ? describe_by_definition : describe_by_instance)(position,
										   context, die);
	if (!copy->is_inlined && !image->in_kernel)
		find_thunk(copy, &context->thunk);
}
