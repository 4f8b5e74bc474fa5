/* The `line/N` point. */
#pragma once

#include "resolver/site/position/position.h"

/* Adds the positions of one copy, or refuses it. A line that it lacks is no error. */
bool positions_of_line(struct position_set *set, const struct copy *copy, unsigned line,
		       GError **error);

/* Appends the lines (unsigned) that positions_of_line may find, in any order and with repeats. */
void lines_of_copy(struct position_set *set, const struct copy *copy, GArray *lines);
