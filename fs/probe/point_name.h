/* The name of a probe: POINT[@LABEL], where POINT is a word, or a number in line/ or offset/. */
#pragma once

#include "resolver/common/refusal.h"
#include "resolver/plan/point.h"

#define LIVE_SUFFIX ".live"

/* `within` is POINT_LINE or POINT_OFFSET in those folders, and POINT_ENTRY in a function's. */
bool point_name_parse(enum point_kind within, const char *name, struct point *point,
		      GError **error);
