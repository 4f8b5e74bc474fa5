/* Finds the members that the table of standard types names. */
#pragma once

#include "resolver/value/location/value.h"

/*
 * Moves to the member at the end of a path, as layout.h has them, and resolves its type. With
 * `completes`, a class on the way that is only declared is looked for in the other units.
 */
bool member_at_path(struct value *value, const char *path, bool completes);

/* An integer, extended by its sign. NULL if the value is none. */
const struct term *member_number(const struct value *value);

/* Keeps the type of a pointer or a number, and gives it another value. */
void member_set(struct value *value, const struct term *term);
