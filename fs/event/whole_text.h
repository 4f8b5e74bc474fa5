/* Writes a field that has parts. */
#pragma once

#include "fs/event/field_value.h"

typedef char *value_formatter(char *out, const struct field_value *value, enum encoding encoding);

/* `put_part` writes a value of any kind. */
char *format_whole(char *out, const struct field_value *whole, enum encoding encoding,
		   value_formatter *put_part);
