/* One field of one event, decoded to be printed, compared or counted. */
#pragma once

#include "fs/event/event.h"

struct field_value {
	enum field_kind kind; /* FIELD_UNKNOWN if it cannot be had */
	bool is_array;
	bool is_cut;
	bool is_partial; /* a list of strings of which one could not be read */
	bool is_name;	 /* a built-in string that is printed as names are, not quoted */
	uint64_t number;
	struct text text;	   /* a string, or an array's bytes */
	const struct field *field; /* NULL for a built-in */
	const struct field_layout *layout;
	struct hit hit;
};

/* `layout` is one of those of the hit's site. */
void field_value_decode(struct field_value *value, const struct hit *hit,
			const struct field_layout *layout);

/* The name of an enum's or a function pointer's value, or NULL. */
const char *field_value_name(const struct field_value *value);

bool field_value_is_signed(const struct field_value *value);
double field_value_as_double(const struct field_value *value);
