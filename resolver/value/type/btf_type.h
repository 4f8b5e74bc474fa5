/* Types as the kernel's BTF describes them. */
#pragma once

#include "resolver/value/type/type.h"

struct type btf_type(const struct pc_context *context, uint32_t id);

/* Finds a type by its DWARF tag and name. */
bool btf_type_find(const struct pc_context *context, int tag, const char *name, struct type *type);

/* Leaves the type as it is if BTF describes no such variable. */
bool btf_variable_type(const struct pc_context *context, const char *name, struct type *type);

/* Adds to an array of struct type all that have the name. A module's hide the kernel's. */
void btf_types_named(const struct pc_context *context, const char *name, GArray *types);
