/* Inlined copies that DWARF does not show, because they are in a C++ thunk. */
#pragma once

#include "resolver/site/position/position.h"

/*
 * The positions from `first` on are an inlined copy's. This adds their counterparts in the thunks
 * of its outer function, or notes that there can be none.
 */
bool positions_in_thunks(struct position_set *set, const struct copy *copy, size_t first,
			 GError **error);
