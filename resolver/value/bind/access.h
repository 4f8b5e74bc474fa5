/* Applies `.member`, `->member`, `[index]` or `+offset()` to a value. */
#pragma once

#include "resolver/value/args/arg_spec.h"
#include "resolver/value/location/value.h"

/* For a member or a constant index. Refuses what the type does not have, and says what it has. */
bool value_access(struct value *value, const struct accessor *accessor, GError **error);

/* An element outside an array of known length has no value. */
bool value_index(struct value *value, const struct value *index, GError **error);

/* The raw word at an offset from where the value points. */
bool value_load(const struct pc_context *context, struct value *value, const struct accessor *load,
		GError **error);
