/* C's conversions and operators, on values that have not been read yet. */
#pragma once

#include "resolver/value/args/arg_spec.h"
#include "resolver/value/location/value.h"

/* Completes its type, and goes from a reference to what it refers to. */
void value_settle(struct value *value);

void value_add_guards(struct value *value, const struct guard *guards);

/*
 * Its number, extended to 64 bits by its sign. A raw value counts as an unsigned long. Refuses any
 * other pointer. The number holds only under the value's guards.
 */
bool value_integer(const struct value *value, const struct term **number, GError **error);

/* Makes a pointer or a number of it, as of an array. */
bool value_as_address(const struct pc_context *context, struct value *value, GError **error);

/* Of an array or a pointer whose elements have a size. Nothing checks the index. */
struct value value_element_at(const struct value *value, const struct term *index);

struct value value_literal(const struct pc_context *context, struct arena *arena, uint64_t number,
			   const struct literal *literal);

/* Each of these replaces the value by the result. */
bool value_convert(const struct pc_context *context, struct value *value, struct type type,
		   GError **error);
bool value_unary(const struct pc_context *context, enum c_operator op, struct value *value,
		 GError **error);
bool value_binary(const struct pc_context *context, enum c_operator op, struct value *value,
		  struct value right, GError **error);
