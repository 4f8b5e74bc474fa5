/* Where the calling convention puts an argument or a result, as a location. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/scope/scope.h"

const struct convention *convention_of(const struct pc_context *context);
struct location location_of_argument(struct variable_scope *scope, const struct argument *argument);

/* The `number`th argument from 1, and the result, as words and by the convention alone. */
struct location convention_argument(struct variable_scope *scope, unsigned number);
struct location convention_result(struct variable_scope *scope);
