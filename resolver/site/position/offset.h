/* The `offset/N` point. */
#pragma once

#include "resolver/site/position/position.h"

bool positions_of_offset(struct position_set *set, const struct copy *copy, uint64_t offset,
			 GError **error);
