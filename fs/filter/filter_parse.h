/* Reads the text of the `filter` setting. */
#pragma once

#include "fs/filter/filter.h"

/* Checks the names against the plan. Blank text leaves `*filter` NULL. */
bool filter_parse(const char *text, const struct plan *plan, struct filter **filter,
		  GError **error);
