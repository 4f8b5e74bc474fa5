/* From an address to the function around it, by the symbol tables and by DWARF. */
#pragma once

#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/image.h"

/* Fills in the symbol that contains an address. False if it had to make one up, under `name`. */
bool enclosing_symbol(struct image *image, uint64_t address, const char *name,
		      struct symbol *enclosing);

/* The out-of-line instance that contains an address, or NULL. */
const struct index_instance *enclosing_instance(struct image *image, uint64_t address);

/*
 * Where a function starts, given where DWARF says that it does. On arm64 GCC leaves the landing pad
 * and the patchable entry out of its range.
 */
uint64_t start_with_padding(struct image *image, uint64_t start);
