/* The part of a position's pc_context that is about DWARF. */
#pragma once

#include "resolver/site/position/position.h"

/* Sets `function`, `pc`, `list_shift`, `declaration` and `thunk`. `die` is room for the first. */
void position_dwarf_context(const struct position *position, struct pc_context *context,
			    Dwarf_Die *die);
