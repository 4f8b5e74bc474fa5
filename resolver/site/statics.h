/* Which variable a name means at a site of a program, where several source files have one. */
#pragma once

#include "resolver/symbol/elf/symbols.h"
#include "resolver/value/bind.h"

/* NULL if no variable has the name. If it cannot be told which, the storage says so. */
const struct variable *static_meant(const struct pc_context *context, const char *name);
