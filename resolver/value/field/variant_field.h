/* Shows a Rust enum with data as one field, such as `Some(5)`. */
#pragma once

#include "resolver/value/field/whole.h"

/* The value's type is resolved and has variants. `add` shows what they hold. */
void add_enum_field(struct field_builder *builder, const char *name, const struct value *value,
		    value_adder *add);
