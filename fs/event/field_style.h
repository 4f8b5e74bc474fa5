/* What follows from a field's style, whatever its value. */
#pragma once

#include "fs/event/print.h"
#include "resolver/plan/plan.h"

#include <netinet/in.h>

#define INET_TEXT_SIZE (INET6_ADDRSTRLEN + sizeof("[%4294967295]:65535") + PRINT_OVERRUN)

/* In these the field may be NULL, as a built-in's is. */
static inline bool field_has_style(const struct field *field, enum field_style style)
{
	return field && field->style == style;
}

static inline bool field_is_network_address(const struct field *field)
{
	return field_has_style(field, STYLE_IP) || field_has_style(field, STYLE_SOCKADDR);
}

static inline bool field_has_words(const struct field *field)
{
	return field_has_style(field, STYLE_ERRNO) || field_has_style(field, STYLE_FLAGS) ||
	       field_has_style(field, STYLE_BYTES) || field_is_network_address(field);
}

/* Whether its numbers run from -MOST_ERRNO to that much short of 2^64, as an ERR_PTR's do. */
static inline bool field_is_unsigned_or_error(const struct field *field)
{
	return field_has_style(field, STYLE_ERRNO) && field->kind != FIELD_SIGNED;
}

/* What its style may add to the length of a number's text or a string's. */
size_t field_style_bound(const struct field *field);
