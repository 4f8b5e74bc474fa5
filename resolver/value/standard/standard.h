/* The types of the standard libraries of C++, Rust and Go, as the programmer thinks of them. */
#pragma once

#include "resolver/value/standard/contents.h"

/* Clang leaves a class to the library if that has its code. */
#define STANDARD_DECLARED_REMEDY "with Clang, build with -fstandalone-debug"

/* False unless the value's type, which is resolved, has the name and the members of one. */
bool standard_recognise(const struct value *value, struct standard *standard);

/* Whether a resolved type has the name of one, even if it is only declared. */
bool standard_has_name(const struct type *type);
