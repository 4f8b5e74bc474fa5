/* Types as DWARF describes them. */
#pragma once

#include "resolver/value/type/type.h"

/* The type that a DIE's DW_AT_type names; void without one. */
struct type dwarf_type_of(const struct pc_context *context, Dwarf_Die *die);
struct type dwarf_type(const struct pc_context *context, Dwarf_Die *die);

/* A class's nested type, typedef or template argument of that tag and name; else TYPE_UNKNOWN. */
struct type dwarf_inner_type(const struct type *class, int tag, const char *name);

/* A template's argument that is a number. */
bool dwarf_template_number(const struct type *class, const char *name, uint64_t *number);

/* These two are TYPE_UNKNOWN, as no value of theirs can be shown. Each is false for any other. */
bool dwarf_vector(const struct type *type, struct type *element, uint64_t *size);
bool dwarf_member_pointer(const struct type *type, struct type *member, const char **class_name,
			  uint64_t *size);
