/* Keeping the calls of a folded function's twins out of its events. */
#pragma once

#include "resolver/site/position/position.h"

/*
 * The positions from `first` on are those of a copy that has a `folding`. This has them leave out
 * the twins' calls as far as they can, and notes the twins. Only an entry or a return
 * `shows_caller`.
 */
void positions_leave_out_twins(struct position_set *set, const struct copy *copy, size_t first,
			       bool shows_caller);
