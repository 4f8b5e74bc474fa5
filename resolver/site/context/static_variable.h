/* Which variable a name means at an address in a program, where several source files have one. */
#pragma once

#include "resolver/symbol/elf/symbols.h"
#include "resolver/value/common/pc_context.h"

/* NULL if no variable has the name. If it cannot be told which, it is STORAGE_AMBIGUOUS. */
const struct data_symbol *static_variable_named(const struct pc_context *context, const char *name);
