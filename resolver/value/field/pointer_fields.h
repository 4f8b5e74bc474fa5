/* The casts :strings and :symstr. Each returns false if it does not fit the value. */
#pragma once

#include "resolver/value/args/cast.h"
#include "resolver/value/field/field_builder.h"

bool add_strings_field(struct field_builder *builder, const char *name, struct value value);
bool add_symstr_field(struct field_builder *builder, const char *name, struct value value);

/* Refuses :string on such as argv, where the text would be the bytes of a pointer. */
bool check_not_strings(const struct value *value, const struct cast *cast, GError **error);
