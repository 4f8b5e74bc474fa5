/* Writes a field that has parts, and tells what it shows. */
#pragma once

#include "fs/event/field_value.h"
#include "resolver/plan/parts.h"

typedef char *value_formatter(char *out, const struct field_value *value, enum encoding encoding);

/* `put_part` writes a value of any kind. */
char *format_whole(char *out, const struct field_value *whole, enum encoding encoding,
		   value_formatter *put_part);

/* Replaces a variant that is shown as its one part by that. False for any other value. */
bool whole_unwrap(struct field_value *value);

/* A new string: its text up to its first part, which may be all of it. It needs no hit. */
char *whole_opening(const struct field_value *whole, bool *is_all);

/* The worst of those of the value and the parts that it shows. */
enum value_status whole_status(const struct field_value *value);
