/* Which of DWARF's entries describes a position, and at which of its addresses. */
#include "resolver/site/position.h"
#include "resolver/symbol/dwarf/die.h"

#include <string.h>

/* LLVM starts its location lists after the preamble, in which no argument moves. */
static void skip_preamble(const struct copy *copy, struct pc_context *context, Dwarf_Addr entry)
{
	if (copy->is_inlined || copy->holder.is_go || copy->holder.kind == SYMBOL_FRAGMENT ||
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
	if (copy->is_inlined || copy->holder.kind == SYMBOL_FRAGMENT)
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

	if (copy->source->is_inlined || die_is_by_gcc(die)) {
		*die = die_origin(die);
		context->list_shift = UINT64_MAX - context->pc;
		return;
	}
	dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	context->list_shift = (version < 5) - context->pc +
			      (past_preamble(copy->image, copy->address) - copy->address);
}

static void describe_by_source(const struct position *position, struct pc_context *context,
			       Dwarf_Die *die)
{
	const struct copy *copy = position->copy;
	struct copy method = {copy->image, .instance = copy->source};

	/* These keep to no convention but their own description. */
	if (copy->holder.is_go ||
	    (copy->is_folded && strcmp(copy->holder.name, copy->function) != 0)) {
		context->declaration = die_origin(die);
		if (copy->instance && debug_die(copy->image->debug, copy->instance, die))
			describe_by_instance(position, context, die);
		return;
	}
	/* The source says nothing of what this code does between its entry and its return. */
	if (position->pc_kind == PC_OFFSET)
		return;
	context->function = die;
	if (copy->source->is_inlined || !copy->source->address) {
		describe_codeless(copy, context, die);
	} else if (debug_to_image(copy->image->debug, copy->source->address, &method.address)) {
		context->pc = copy->source->address;
		skip_preamble(&method, context, context->pc);
	}
}

/* A linker may fold a thunk that does not use `this` with its method, or with another thunk. */
static void find_thunk(const struct copy *copy, struct thunk *thunk)
{
	const struct symbols *symbols = copy->image->symbols;
	struct thunk other;

	if (!copy->is_wrapper || !thunk_read(copy->holder.raw, thunk))
		*thunk = (struct thunk){0};
	for (const struct symbol *alias = symbols_at(symbols, copy->address); alias;
	     alias = symbols_next_alias(symbols, alias)) {
		if (thunk_read(alias->raw, &other) && strcmp(alias->raw, copy->holder.raw) != 0 &&
		    is_same_function(alias->raw, copy->holder.raw)) {
			thunk->is_virtual |= other.is_virtual || other.offset != thunk->offset;
			thunk->is_covariant |= other.is_covariant;
		}
	}
}

void position_describe(const struct position *position, struct pc_context *context, Dwarf_Die *die)
{
	const struct copy *copy = position->copy;
	struct image *image = copy->image;

	if (copy_die(copy, die) &&
	    debug_to_link(image->debug, position->moved_from ?: position->address, &context->pc))
		(copy->source ? describe_by_source : describe_by_instance)(position, context, die);
	if (!copy->is_inlined && !image->in_kernel)
		find_thunk(copy, &context->thunk);
}
