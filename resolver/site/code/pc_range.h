/* Ranges of code addresses. A function may have several, as when its cold code is set apart. */
#pragma once

#include "resolver/symbol/dwarf/debug.h"

struct pc_range {
	uint64_t start, end; /* `end` is the first address after it */
};

/* Appends a DIE's ranges as struct pc_range, in the image's addresses. */
void die_ranges(const struct debug *debug, Dwarf_Die *die, GArray *ranges);

bool ranges_contain(const GArray *ranges, uint64_t address);
