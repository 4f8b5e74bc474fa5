/* Which variable a name means at a spot of a program, where several source files have one. */
#pragma once

#include "resolver/symbol/symbols.h"
#include "resolver/value/bind.h"

/* NULL if no variable has the name. If it cannot be told which, the storage says so. */
const struct variable *static_meant(const struct spot *spot, const char *name);
