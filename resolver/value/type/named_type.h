/* The type that a cast names: a built-in one, or one of the target's. */
#pragma once

#include "resolver/value/args/type_name.h"
#include "resolver/value/type/type.h"

/* As type_integer, but with the name that C has for it. */
struct type type_c_integer(unsigned size, bool is_signed);

bool type_named(const struct pc_context *context, struct arena *arena, const struct type_name *name,
		struct type *type, GError **error);
