/* The casts that show a number in words: errno, signal, syscall, enum and flags. */
#pragma once

#include "resolver/value/args/cast.h"
#include "resolver/value/field/field_builder.h"

/*
 * The value's type is resolved. Returns false if the cast does not fit, and sets the error only if
 * it has more to say.
 */
bool add_word_cast(struct field_builder *builder, const char *name, struct value value,
		   const struct cast *cast, GError **error);
