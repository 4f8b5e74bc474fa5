/* Applies `.member`, `->member`, `[index]` or `+offset()` to a value. */
#pragma once

#include "resolver/value/args/arg_spec.h"
#include "resolver/value/location/value.h"

/* Refuses what the type does not have, and says what it has. */
bool value_access(struct value *value, const struct accessor *accessor, GError **error);
