#include "fs/filter/printed_words.h"

#include <string.h>

#define PUNCTUATION "(){},=\""

static bool is_decimal(const char *word)
{
	return !word[strspn(word, "-." G_CSET_DIGITS)];
}

static gboolean can_print(const struct field *part, const char *word)
{
	static const char *const truths[] = {"true", "false", NULL};

	/* The words of these are in no list. */
	if (part->style != STYLE_PLAIN || part->kind == FIELD_SYMBOL || part->kind == FIELD_FLOAT)
		return true;
	for (unsigned i = 0; part->enumerators && i < part->enumerators->len; i++)
		if (strcmp(g_array_index(part->enumerators, struct enumerator, i).name, word) == 0)
			return true;
	return g_strcmp0(part->label, word) == 0 ||
	       (part->kind == FIELD_BOOL && g_strv_contains(truths, word)) ||
	       (part->kind == FIELD_HEX && g_str_has_prefix(word, "0x"));
}

/* A word with an escape is not spelled as in the lists. */
static bool is_printed(const struct traits *traits, const char *word)
{
	return is_decimal(word) || strpbrk(word, "?%") ||
	       g_ptr_array_find_with_equal_func(traits->parts, word, (GEqualFunc)can_print, NULL);
}

static const char *after_string(const char *text)
{
	for (text++; *text && *text != '"'; text++)
		text += *text == '\\' && text[1];
	return *text ? text + 1 : text;
}

char *find_unprinted_word(const struct traits *traits, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, PUNCTUATION);
		g_autofree char *word = g_strndup(text, length);

		if (length && !is_printed(traits, word))
			return g_steal_pointer(&word);
		text = *text == '"' ? after_string(text) : text + MAX(length, 1);
	}
	return NULL;
}
