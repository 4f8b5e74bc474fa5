/*
 * A slice or a string is one field, yet `filter` and `by` can name its members, as in `data.len`.
 * Such a word starts from a field's name, which need not be a variable's.
 */
#pragma once

#include "resolver/value/args/args.h"
#include "resolver/value/location/value.h"

/* The values of one site's fields, by their names. */
GHashTable *field_values_new(void);
void field_values_add(GHashTable *values, const char *name, const struct value *value);

/*
 * Whether the hidden word is one of those, or goes on from one. If so it sets `*value`, or `*error`
 * if there is no such member.
 */
bool field_values_find_member(GHashTable *values, const struct arg_spec *spec, struct value *value,
			      GError **error);

/* Whether it goes on from the NAME= of another word, and so means no variable. */
bool goes_on_from_given_name(const struct args *args, const struct arg_spec *spec);
