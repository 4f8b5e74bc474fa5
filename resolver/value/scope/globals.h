/* Variables outside the probed function. */
#pragma once

#include "resolver/value/scope/scope.h"

/* A symbol without a type gives a raw value. */
bool global_find(struct variable_scope *scope, const char *name, struct value *value);

/* Where a symbol's data is, or NULL if there is no such symbol. */
const struct term *global_address(struct variable_scope *scope, const char *name);

/* Whether the site's own compilation unit declares it. */
bool global_is_in_unit(const struct variable_scope *scope, const char *name);
