/* Writes a field of STYLE_STRINGS. */
#pragma once

#include "fs/event/field_value.h"

/* Takes no more room than a string of as many recorded bytes would. */
char *format_string_list(char *out, const struct field_value *list, enum encoding encoding);

/* These two make a new string. */
char *string_list_text(const struct field_value *list);

/* With spaces between the strings, as ps shows a command. One that could not be read is `?`. */
char *string_list_joined(const struct field_value *list);
