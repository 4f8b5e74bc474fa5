/* What the machine code of a program says of a function's result and arguments. */
#pragma once

#include "resolver/value/bind.h"

/*
 * True if the site's function has direct callers, none of them reads the register after the call,
 * and the function does not set it for its own sake. False also where that cannot be told.
 */
bool result_is_idle(const struct pc_context *context, unsigned number);

/* True if the site's function does not read the register before it sets it; false if in doubt. */
bool argument_is_idle(const struct pc_context *context, unsigned number);
