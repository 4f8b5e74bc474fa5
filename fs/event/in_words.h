/* The text of the values whose style is one of errno, flags, ip, sockaddr and bytes. */
#pragma once

#include "fs/event/field_style.h"
#include "fs/event/field_value.h"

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

/* These two are for a value that is in words. */
char *format_in_words(char *out, const struct field_value *value, enum encoding encoding);

/* A new string, without quotes or escapes. */
char *in_words_text(const struct field_value *value);
