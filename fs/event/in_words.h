/* The text of the values whose style is one of errno, flags, ip, sockaddr and bytes. */
#pragma once

#include "fs/event/field_value.h"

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

/* Such a number counts as negative, even in an unsigned field. */
static inline bool field_value_is_error(const struct field_value *value)
{
	return field_has_style(value->field, STYLE_ERRNO) && value->number >= (uint64_t)-MOST_ERRNO;
}

static inline bool field_value_is_in_words(const struct field_value *value)
{
	return field_has_style(value->field, STYLE_ERRNO) ? field_value_is_error(value)
							  : field_has_words(value->field);
}

/* What its style may add to the length of a number's text or a string's. */
size_t in_words_bound(const struct field *field);

/* These two are for a value that is in words. */
char *format_in_words(char *out, const struct field_value *value, enum encoding encoding);

/* A new string, without quotes or escapes. */
char *in_words_text(const struct field_value *value);
