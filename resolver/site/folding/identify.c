/*
 * When two functions are folded (see folding.c), both symbols may remain while DWARF has the code
 * under only one name. Going by address would then give the other function its twin's parameters
 * and types.
 *
 * So where the DIE at a symbol's address has another name, this looks for the function's own DIE,
 * which the compiler or linker has left without code. If one fits, the symbol is a folded function.
 * Otherwise it is a mere alias, and the DIE at its address is right for it.
 */
#include "resolver/site/folding/identify.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/variants.h"

#include <dwarf.h>
#include <string.h>

#define MOST_CANDIDATES 64

static bool has_name(const struct copy *copy, const struct index_instance *instance)
{
	return strcmp(index_text(copy->image->debug->index, instance->name), copy->function) == 0;
}

/* Whether a copy's symbol could be that of the function which a candidate describes. */
static bool definition_fits(const struct copy *copy, const struct index_instance *candidate,
			    Dwarf_Die *die)
{
	const struct symbol *symbol = &copy->symbol;
	const char *linkage = die_linkage_name(die);
	Dwarf_Die origin = die_origin(die);
	Dwarf_Die code = {0};

	if (copy->instance && debug_die(copy->image->debug, copy->instance, &code))
		code = die_origin(&code);
	if (code.addr == origin.addr)
		return false;
	if (linkage && is_mangled(linkage))
		return strcmp(linkage, symbol->raw) == 0 || is_same_function(linkage, symbol->raw);
	/* A header may define for inlining what is an alias in the library, as glibc's do. */
	if (candidate->address && code.addr && code.cu != origin.cu)
		return false;
	if (die_flag(die, DW_AT_external))
		return true;
	if (symbol->file)
		return same_source_file(die_unit_string(&origin, DW_AT_name), symbol->file);
	return symbol->is_local && (!code.addr || code.cu == origin.cu);
}

/* Returns whether any fits. Of overloads that have no linkage names, none is taken. */
static bool choose_definition(struct copy *copy, struct index_slice candidates)
{
	const struct index_instance *end =
		candidates.first + MIN(candidates.end - candidates.first, MOST_CANDIDATES);
	void *chosen = NULL;
	Dwarf_Die die;

	for (const struct index_instance *each = candidates.first; each < end; each++) {
		if (!debug_die(copy->image->debug, each, &die) ||
		    !definition_fits(copy, each, &die) || die_origin(&die).addr == chosen)
			continue;
		copy->definition = chosen ? NULL : each;
		if (chosen || die_linkage_name(&die) || die_flag(&die, DW_AT_external))
			return true;
		chosen = die_origin(&die).addr;
	}
	return chosen;
}

/* A C name can be an alias of another function; a mangled name cannot. */
static bool is_other_function(const struct copy *copy)
{
	Dwarf_Die die;

	return is_mangled(copy->symbol.raw) && copy_die(copy, &die) &&
	       is_mangled(die_linkage_name(&die) ?: "");
}

static void identify(struct copy *copy)
{
	const struct debug *debug = image_dwarf(copy->image);

	if (!debug || copy->symbol.is_go || copy->symbol.kind >= SYMBOL_PART ||
	    (copy->instance && has_name(copy, copy->instance)))
		return;

	const struct index_name *name = index_named(debug->index, copy->function);
	struct index_slice own =
		name ? index_instances(debug->index, name) : (struct index_slice){0};
	uint64_t address;

	/* gold leaves each twin described at the address that they share. */
	for (const struct index_instance *each = own.first; each < own.end && !each->is_inlined;
	     each++) {
		if (debug_to_image(debug, each->address, &address) && address == copy->address) {
			copy->instance = each;
			return;
		}
	}
	/* Clang makes a destructor with nothing to add an alias of its base's, with one `this`. */
	if (strstr(copy->function, "::~") && copy->instance)
		return;
	copy->is_folded =
		(name && choose_definition(copy, index_codeless_named(debug->index, name))) ||
		((copy->instance || !copy->image->in_kernel) && choose_definition(copy, own)) ||
		is_other_function(copy);
}

struct copy copy_of_symbol(struct image *image, const struct symbol *symbol)
{
	struct copy copy = {image,
			    symbol->name,
			    symbol->address,
			    *symbol,
			    .instance = enclosing_instance(image, symbol->address),
			    .is_unresolved = symbol->is_indirect};

	identify(&copy);
	return copy;
}
