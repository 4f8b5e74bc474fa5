/* Makes up for the one part of libstdc++'s std::string that Clang 14 may leave undescribed. */
#pragma once

#include "resolver/value/type/type.h"

/* As type_members, for any struct. */
GArray *class_members(const struct type *class);
