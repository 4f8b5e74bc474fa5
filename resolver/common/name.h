/* How foreign text is spelt in the tree: in names, and in text meant for a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Writes `/`, `%`, white space, control characters and invalid UTF-8 as %XX. `out` has room for
 * three times `length`; returns the end of what was written, without a NUL.
 */
char *name_escape_into(char *out, const char *text, size_t length);

/* The same as a new string, cut and given a hash suffix if it is over 255 bytes. */
char *name_escape(const char *text);

/* Whether name_escape had to cut it. */
bool name_is_cut(const char *name);

/* Whether it is a name as name_escape gives them. */
bool name_is_escaped(const char *name);

/* The length of the UTF-8 character at `text` if it is valid and printable, else 0. */
size_t printable_length(const char *text, size_t length);

/* Whether each character is printable, or is one of the bytes of `others`. */
bool text_is_printable(const char *text, const char *others);

/* A new string in which all that is not printable, newline included, is \xXX. */
char *printable_copy(const char *text);
