/* Writes numbers and strings into room that the caller has made. Each returns the new end. */
#pragma once

#include "fs/stream/codec.h"

#define SPELL_NUMBER_BOUND 32 /* any number, with its sign, quotes and a separator */
#define SPELL_BYTE_BOUND 6    /* one byte of a string */

char *spell_unsigned(char *out, uint64_t number);
char *spell_signed(char *out, int64_t number);
char *spell_hex(char *out, uint64_t number);
char *spell_nanoseconds(char *out, uint32_t number); /* always nine digits */

/* In double quotes. What is not printable gets C's escapes, or JSON's. */
char *spell_string(char *out, const char *text, size_t length, enum encoding encoding);

#define spell_literal(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

static inline char *spell_text(char *out, struct text text)
{
	return mempcpy(out, text.bytes, text.length);
}
