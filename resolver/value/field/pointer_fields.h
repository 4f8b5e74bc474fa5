/* The casts :strings and :symstr. Each returns false if it does not fit the value. */
#pragma once

#include "resolver/value/field/field_builder.h"

bool add_strings_field(struct field_builder *builder, const char *name, struct value value);
bool add_symstr_field(struct field_builder *builder, const char *name, struct value value);
