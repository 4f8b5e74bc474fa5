/* Finds the way among the wholes of a site's fields, and their parts. */
#pragma once

#include "resolver/plan/plan.h"

/* The index that follows the field at `index` and all of its parts, and theirs. */
unsigned parts_end(const GPtrArray *fields, unsigned index);

/* Whether the part applies when its whole's number is this. */
bool part_applies(const struct field *whole, const struct field *part, uint64_t number);
