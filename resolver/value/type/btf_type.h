/* Types as the kernel's BTF describes them. */
#pragma once

#include "resolver/value/type/type.h"

struct type btf_type(const struct pc_context *context, uint32_t id);

/* Finds a type by its DWARF tag and name. */
bool btf_type_find(const struct pc_context *context, int tag, const char *name, struct type *type);
