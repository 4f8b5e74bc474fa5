/*
 * What `[i]`, `*` and `->` mean for a standard type, or for a reference to one. Each takes a value
 * whose type is resolved.
 */
#pragma once

#include "resolver/value/standard/standard.h"

/* Replaces a smart pointer by the pointer that it holds. False for any other value. */
bool standard_unwrap(struct value *value);

/* Moves to the value in an optional, which is `?` while there is none. False for any other. */
bool standard_content(struct value *value);

/* Before an index: moves to the pointer in a smart pointer, or to the array in a Box. */
void standard_open(struct value *value);

/* Moves to an element, which is `?` past the length. False if the value has none. */
bool standard_index(struct value *value, const struct term *index);

/* Moves to a length, or to the name of an interface's type. False if `name` means neither. */
bool standard_member(struct value *value, const char *name);

/* What standard_member takes, to follow a list of the members in a refusal. */
const char *standard_member_names(const struct value *value);

bool standard_refuse_declared(const struct type *type, GError **error);

/* One of a sequence of bits, as a bool. The index is not checked. */
struct value standard_bit(const struct standard *bits, const struct term *index);
