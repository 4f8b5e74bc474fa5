/* The `entry` point. Each function adds the positions of one copy, or refuses it. */
#pragma once

#include "resolver/site/position/position.h"

bool positions_of_entry(struct position_set *set, const struct copy *copy, GError **error);

/* A .part, for the calls that did not come through its function. Without DWARF only. */
bool positions_of_part(struct position_set *set, const struct copy *copy, GError **error);
