/* Types as DWARF describes them. */
#pragma once

#include "resolver/value/type/type.h"

/* The type that a DIE's DW_AT_type names; void without one. */
struct type dwarf_type_of(const struct pc_context *context, Dwarf_Die *die);
struct type dwarf_type(const struct pc_context *context, Dwarf_Die *die);
