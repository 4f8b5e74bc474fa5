/* Finds the way among the wholes of a site's fields, and their parts. */
#pragma once

#include "resolver/plan/plan.h"

/* The index that follows the field at `index` and all of its parts, and theirs. */
unsigned parts_end(const GPtrArray *fields, unsigned index);

/* Whether the part applies when its whole's number is this. */
bool part_applies(const struct field *whole, const struct field *part, uint64_t number);

/* Whether it is all that is shown of its whole where it applies, as a C++ optional's value is. */
bool part_stands_alone(const struct field *whole, const struct field *part);

/* Of the field at `index`, without theirs. */
unsigned count_parts(const GPtrArray *fields, unsigned index);

/* For a refusal to suggest: the name of a part that has a value and is no whole, or NULL. */
const char *first_plain_part(const GPtrArray *fields, unsigned index);

/* The field may be NULL, as a built-in's is. */
static inline bool field_is_whole(const struct field *field)
{
	return field && field->shape != SHAPE_PLAIN;
}
