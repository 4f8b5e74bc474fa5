/* The fields of `:bytes`, and of a `:string` that has a length in brackets. */
#pragma once

#include "resolver/value/args/cast.h"
#include "resolver/value/field/field_builder.h"

/*
 * `length` is the value in the brackets, if there is one. Returns false if the cast does not fit,
 * and sets the error only if it has more to say.
 */
bool add_buffer_field(struct field_builder *builder, const char *name, struct value value,
		      const struct cast *cast, const struct value *length, GError **error);
