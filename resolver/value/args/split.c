#include "resolver/value/args/split.h"

#include <string.h>

size_t enclosed_length(const char *text)
{
	unsigned depth = 0;

	for (const char *next = text; *next; next++) {
		if (*next == '(' || *next == '[')
			depth++;
		else if (!depth)
			break;
		else if ((*next == ')' || *next == ']') && --depth == 0)
			return next + 1 - text;
	}
	return 0;
}

size_t word_length(const char *text, const char *separators)
{
	size_t length = 0;

	while (text[length] && !strchr(separators, text[length])) {
		size_t enclosed = enclosed_length(text + length);

		if (!enclosed && strchr("([", text[length]))
			return length + strcspn(text + length, separators);
		length += enclosed ?: 1;
	}
	return length;
}

GStrv split_words(const char *text, const char *separators)
{
	GPtrArray *words = g_ptr_array_new();

	while (*(text += strspn(text, separators))) {
		size_t length = word_length(text, separators);

		g_ptr_array_add(words, g_strndup(text, length));
		text += length;
	}
	g_ptr_array_add(words, NULL);
	return (GStrv)g_ptr_array_free(words, FALSE);
}

char *with_single_spaces(const char *text)
{
	GString *copy = g_string_new(NULL);

	while (*text) {
		size_t spaces = strspn(text, WHITE_SPACE);

		g_string_append_c(copy, spaces ? ' ' : *text);
		text += spaces ?: 1;
	}
	return g_string_free(copy, FALSE);
}
