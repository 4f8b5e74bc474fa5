/* Completes a type whose own description does not give its size. */
#pragma once

#include "resolver/value/type/type.h"

/* As type_resolve, and finds the definition of a struct that is only declared and an array's size.
 */
struct type type_complete(struct type type);

/* The definition of a type, by its DWARF tag and name. */
bool type_find(const struct pc_context *context, int tag, const char *name, struct type *type);
