/* Which C++ classes are passed by a hidden pointer. */
#pragma once

#include "resolver/value/type/type.h"

bool class_is_passed_by_reference(const struct type *type);
