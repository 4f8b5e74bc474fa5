/* The `return` point, which is also the second half of `call`. */
#pragma once

#include "resolver/site/position/position.h"

/* Adds the positions of one out-of-line copy, or refuses it. */
bool positions_of_return(struct position_set *set, const struct copy *copy, GError **error);
