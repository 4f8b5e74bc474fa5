/* Where one word of a setting ends: white space within parentheses or brackets does not end it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WHITE_SPACE " \t\r\n\v\f"

static inline bool is_word_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_';
}

/* Up to the first of `separators` outside them. One that is never closed encloses nothing. */
size_t word_length(const char *text, const char *separators);

/* The words, as they were typed. */
GStrv split_words(const char *text, const char *separators);

/* A copy in which each run of white space is one space. */
char *with_single_spaces(const char *text);

/* The length of the text from its opening parenthesis or bracket to the closing one, or 0. */
size_t enclosed_length(const char *text);
