/*
 * A value is a type at a location: a variable, or what is reached from one through members,
 * elements and pointers. Nothing has been read yet; it only says how to.
 *
 * A pointer on the way may turn out to be null at a hit. Each one that was followed is kept as a
 * guard, so that the field can then be shown as `?`.
 */
#pragma once

#include "resolver/value/location/location.h"

struct guard {
	const struct term *pointer;
	const struct guard *next;
	bool is_condition; /* `pointer` is any number that must not be 0 */
};

struct value {
	struct type type;
	struct location location;
	uint64_t bit_offset;
	unsigned bit_size; /* of a bit-field; otherwise 0 */
	const struct guard *guards;
	bool is_buffer; /* a `const char *` that a length follows, so it need not end with NUL */
	bool is_raw;	/* it has no type but what a cast gives it */

	/* A kernel function's result, which may be an error number in place of a pointer. */
	const struct term *maybe_error;

	/* Of a whole word of `args`: the `count` of :string[count]; or NULL. */
	const struct value *cast_length;
};

struct arena *value_arena(const struct value *value);

/* A word with no type. */
struct value value_raw(const struct pc_context *context, struct location location);

/* The bits of a value of at most 8 bytes whose type is resolved, extended with zeros. */
const struct term *value_read(const struct value *value);

/* Where it is in memory, which may be unknown. */
const struct term *value_address(const struct value *value, bool *in_user_memory);

/* The same value, but `?` at a hit where the condition gives 0. */
struct value value_provided(const struct value *value, const struct term *condition);

struct value value_member(const struct value *value, const struct member *member);

/* What has that type, so many bytes past where a pointer points. */
struct value value_dereference(const struct value *pointer, struct type type, uint64_t offset,
			       bool in_user_memory);

/* The element of an array, or what lies so many elements past a pointer; the type is resolved. */
struct value value_element(const struct value *value, int64_t index);
