/* What a field can be, over all the sites that have it. */
#pragma once

#include "fs/event/selector.h"

struct traits {
	bool can_be_text;
	bool can_be_number;
	bool can_be_negative;
	bool can_be_symbol;
	bool is_array;
	bool is_of_tracepoint;
	unsigned styles;	/* a bit for each enum field_style */
	GPtrArray *enumerators; /* those that it is shown by */
	GPtrArray *constants;	/* the enumerators of a field that is shown as a number */

	/* Of a field with parts. Those above are then of a part that is shown in its place. */
	bool is_whole;
	bool can_be_list;      /* or a struct or a tuple: brackets with no variant before them */
	GPtrArray *variants;   /* struct enumerator */
	const char *some_part; /* the name of one that is no whole, or NULL */
	GPtrArray *parts;      /* struct field: it and its parts, at any depth */
};

struct traits traits_of_field(const struct plan *plan, const struct selector *selector);
void traits_clear(struct traits *traits);

static inline bool traits_have_style(const struct traits *traits, enum field_style style)
{
	return traits->styles >> style & 1;
}

static inline bool traits_are_of_address(const struct traits *traits)
{
	return traits_have_style(traits, STYLE_IP) || traits_have_style(traits, STYLE_SOCKADDR);
}
