/* The `entry` point of an inlined copy. */
#pragma once

#include "resolver/site/position/position.h"

bool positions_of_inlined_entry(struct position_set *set, const struct copy *copy, GError **error);
