/* The fields that show the standard types of C++, Rust and Go. Each value's type is resolved. */
#pragma once

#include "resolver/value/args/cast.h"
#include "resolver/value/field/whole.h"
#include "resolver/value/standard/standard.h"

/* For any but a sequence of numbers, which is an array. `add` shows what it holds. */
void add_standard_field(struct field_builder *builder, const char *name,
			const struct standard *standard, value_adder *add);

/* Takes a field whose kind and size are set, and shows up to `count` numbers of a sequence. */
void add_standard_array(struct field_builder *builder, struct field *field,
			const struct standard *standard, unsigned count);

/*
 * Moves a value to what a cast of it is to read: out of a smart pointer or an optional, or to the
 * string behind a pointer. Returns false if the cast does not fit, and sets the error only if it
 * has more to say. A standard type that remains is a sequence, and of bytes unless `cast->count`.
 */
bool standard_prepare_cast(struct value *value, const struct cast *cast, GError **error);

/* Where the bytes of a string or a sequence are, and how many. False for any other value. */
bool standard_bytes(const struct value *value, struct field_source *source);

/* Shows those as a string. */
bool add_standard_text(struct field_builder *builder, const char *name, const struct value *value);
