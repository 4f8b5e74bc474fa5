/*
 * Writes numbers and strings into room that the caller has made. Each returns the new end.
 * Whole words are stored, so up to PRINT_OVERRUN bytes after that end may be overwritten too.
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define PRINT_NUMBER_BOUND 32 /* any number, with its sign, quotes and a separator */
#define PRINT_OVERRUN 16
#define PRINT_BYTE_BOUND 6 /* one byte of a string */

struct text {
	const char *bytes;
	size_t length;
};

enum encoding {
	ENCODING_TEXT,
	ENCODING_JSON,
	ENCODINGS,
};

char *print_unsigned(char *out, uint64_t number);
char *print_signed(char *out, int64_t number);
char *print_hex(char *out, uint64_t number);
char *print_nanoseconds(char *out, uint32_t number); /* always nine digits */

/* In double quotes. What is not printable gets C's escapes, or JSON's. */
char *print_string(char *out, const char *text, size_t length, enum encoding encoding);

/* The same up to the first NUL among `size` bytes. */
char *print_c_string(char *out, const char *text, size_t size, enum encoding encoding);

#define print_literal(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

/* mempcpy for pieces so short that a call would cost more than the copy. The moves may overlap. */
static inline char *copy_short(char *out, const char *bytes, size_t size)
{
	if (size >= 16) {
		for (size_t at = 0; at + 16 < size; at += 16)
			memcpy(out + at, bytes + at, 16);
		memcpy(out + size - 16, bytes + size - 16, 16);
	} else if (size >= 8) {
		memcpy(out, bytes, 8);
		memcpy(out + size - 8, bytes + size - 8, 8);
	} else if (size >= 4) {
		memcpy(out, bytes, 4);
		memcpy(out + size - 4, bytes + size - 4, 4);
	} else if (size) {
		out[0] = bytes[0];
		out[size / 2] = bytes[size / 2];
		out[size - 1] = bytes[size - 1];
	}
	return out + size;
}

/* The text must be followed by PRINT_OVERRUN bytes that can be read. */
static inline char *print_text(char *out, struct text text)
{
	size_t at = 0;

	do
		memcpy(out + at, text.bytes + at, PRINT_OVERRUN);
	while ((at += PRINT_OVERRUN) < text.length);
	return out + text.length;
}
