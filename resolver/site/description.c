/* Which of DWARF's entries describes a place, and at which of its addresses. */
#include "resolver/site/places.h"
#include "resolver/symbol/die.h"

#include <string.h>

/* LLVM starts its location lists after the preamble, in which no argument moves. */
static void skip_preamble(const struct copy *copy, struct spot *spot, Dwarf_Addr entry)
{
	if (copy->is_inlined || copy->holder.is_go || copy->holder.kind == SYMBOL_FRAGMENT ||
	    spot->pc - entry >= LONGEST_PREAMBLE || die_is_by_gcc(spot->function))
		return;

	Dwarf_Addr end = entry + (past_preamble(copy->image, copy->address) - copy->address);
	spot->list_shift += MAX(end, spot->pc) - spot->pc;
}

static void describe_by_instance(const struct place *place, struct spot *spot, Dwarf_Die *die)
{
	const struct copy *copy = place->copy;
	Dwarf_Addr entry;

	spot->function = die;
	if (copy->is_inlined || copy->holder.kind == SYMBOL_FRAGMENT)
		return;
	/* In padding that DWARF leaves out, all is as at the first instruction after it. */
	if (place->address >= copy->address)
		spot->pc = MAX(spot->pc, copy->instance->address);
	/* On ppc64le nothing before the local entry touches an argument. */
	if (place->moment == MOMENT_OFFSET && place->address <= copy_entry(copy))
		spot->pc = copy->instance->address;
	if (debug_to_link(copy->image->debug, copy->address, &entry))
		skip_preamble(copy, spot, entry);
}

/*
 * lld gives code that it dropped the address 0, or 1 in DWARF 4's lists. LLVM's lists count from
 * the start of a function and so still hold there; in GCC's, each entry has lost its own start.
 */
static void describe_codeless(const struct copy *copy, struct spot *spot, Dwarf_Die *die)
{
	Dwarf_Half version = 0;

	if (copy->source->is_inlined || die_is_by_gcc(die)) {
		*die = die_origin(die);
		spot->list_shift = UINT64_MAX - spot->pc;
		return;
	}
	dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	spot->list_shift = (version < 5) - spot->pc +
			   (past_preamble(copy->image, copy->address) - copy->address);
}

static void describe_by_source(const struct place *place, struct spot *spot, Dwarf_Die *die)
{
	const struct copy *copy = place->copy;
	struct copy method = {copy->image, .instance = copy->source};

	/* These keep to no convention but their own description. */
	if (copy->holder.is_go ||
	    (copy->is_folded && strcmp(copy->holder.name, copy->function) != 0)) {
		spot->declaration = die_origin(die);
		if (copy->instance && debug_die(copy->image->debug, copy->instance, die))
			describe_by_instance(place, spot, die);
		return;
	}
	/* The source says nothing of what this code does between its entry and its return. */
	if (place->moment == MOMENT_OFFSET)
		return;
	spot->function = die;
	if (copy->source->is_inlined || !copy->source->address) {
		describe_codeless(copy, spot, die);
	} else if (debug_to_image(copy->image->debug, copy->source->address, &method.address)) {
		spot->pc = copy->source->address;
		skip_preamble(&method, spot, spot->pc);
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

void place_describe(const struct place *place, struct spot *spot, Dwarf_Die *die)
{
	const struct copy *copy = place->copy;
	struct image *image = copy->image;

	if (copy_die(copy, die) &&
	    debug_to_link(image->debug, place->moved_from ?: place->address, &spot->pc))
		(copy->source ? describe_by_source : describe_by_instance)(place, spot, die);
	if (!copy->is_inlined && !image->in_kernel)
		find_thunk(copy, &spot->thunk);
}
