/* Finds the value that an item of `args` names. */
#pragma once

#include "resolver/value/scope.h"

/* Whether the item starts from the return value, given that the probe has one. */
bool item_is_result(const struct item *item);

/* False without an error where the site has no variable of that name. */
bool item_value(struct scope *scope, const struct item *item, struct value *value, GError **error);

/* What follows "ret." for one of Go's several results. */
const char *result_name(const struct scope *scope, unsigned index);
