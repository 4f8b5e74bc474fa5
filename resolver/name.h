/* How foreign text is spelt in the tree: in names, and in text meant for a terminal. */
#pragma once

#include <stddef.h>

/*
 * Writes `/`, `%`, white space, control characters and invalid UTF-8 as %XX. `out` has room for
 * three times `length`; returns the end of what was written, without a NUL.
 */
char *name_escape_into(char *out, const char *text, size_t length);

/* The same as a new string, cut and given a hash suffix if it is over 255 bytes. */
char *name_escape(const char *text);

/* The length of the UTF-8 character at `text` if it is valid and printable, else 0. */
size_t printable_length(const char *text, size_t length);

/* A new string in which all that is not printable, newline included, is \xXX. */
char *printable_copy(const char *text);
