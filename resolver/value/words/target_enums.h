/* Finds the enumerators that `enum(NAME)` and `flags(PREFIX)` mean in a target. */
#pragma once

#include "resolver/value/type/type.h"

/* By its tag, by a typedef of it, or by one of its enumerators, since many have no name. */
bool target_enum_named(const struct pc_context *context, const char *name, struct type *type,
		       GError **error);

/*
 * A new array of struct enumerator, in the order of printing: those that begin with the prefix, or
 * else all of the enum that it names. `own` is the type of the value, which is looked at first.
 */
GArray *target_flags(const struct pc_context *context, const struct type *own, const char *prefix,
		     GError **error);
