/* What the machine code of a program says of a function's result and arguments. */
#pragma once

#include "resolver/value/common/pc_context.h"

/*
 * True if the function has direct callers, none of them reads the register after the call, and
 * the function does not set it just to return it. False also where that cannot be told.
 */
bool result_is_unused(const struct pc_context *context, unsigned number);

/* True if the function does not read the register before it sets it; false if in doubt. */
bool argument_is_unused(const struct pc_context *context, unsigned number);
