/* A type in the syntax of C. */
#pragma once

#include "resolver/value/type/type.h"

/* As C declares `name`, which may be empty, to have this type. */
char *type_text(const struct type *type, const char *name);
