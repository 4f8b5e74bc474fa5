/* From a point and the copies of a name, as copies_select gives them, to the positions to probe. */
#pragma once

#include "resolver/plan/point.h"
#include "resolver/site/position/position.h"

/* Copies that are refused are noted, unless all are. The positions point into `copies`. */
struct position_set *point_positions(GArray *copies, const char *name, const struct point *point,
				     GError **error);

/* The lines (unsigned, ascending) that line/N accepts. Refuses copies that share no source file. */
GArray *probeable_lines(GArray *copies, const char *name, GError **error);
