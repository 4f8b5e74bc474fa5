#include "resolver/value/args/type_name.h"

#include "resolver/value/args/split.h"

#include <string.h>

static bool drop_first(GString *text, const char *word)
{
	size_t length = strlen(word);

	if (g_ascii_strncasecmp(text->str, word, length) != 0 ||
	    (is_word_byte(*word) && is_word_byte(text->str[length])))
		return false;
	g_string_erase(text, 0, (gssize)(length + (text->str[length] == ' ')));
	return true;
}

static bool drop_last(GString *text, const char *word)
{
	size_t length = strlen(word);

	if (text->len <= length)
		return false;

	const char *start = text->str + text->len - length;
	if (g_ascii_strcasecmp(start, word) != 0 ||
	    (is_word_byte(*word) && is_word_byte(start[-1])))
		return false;
	g_string_truncate(text, text->len - length - (start[-1] == ' '));
	return true;
}

/* Only what the innermost pointer points to is shown differently for being const. */
static void parse_end(GString *text, struct type_name *type)
{
	for (;;) {
		if (drop_last(text, "*")) {
			type->pointers++;
			type->is_const = false;
		} else if (drop_last(text, "const")) {
			type->is_const = true;
		} else if (!drop_last(text, "volatile")) {
			return;
		}
	}
}

/* Go and Rust write the star first. */
static void parse_start(GString *text, struct type_name *type)
{
	for (;;) {
		if (drop_first(text, "*")) {
			type->pointers++;
			drop_first(text, "mut");
		} else if (drop_first(text, "const")) {
			type->is_const = true;
		} else if (!drop_first(text, "volatile")) {
			return;
		}
	}
}

struct type_name *type_name_parse(const char *text)
{
	static const char *const keywords[] = {"struct", "class", "union", "enum"};
	struct type_name *type = g_new0(struct type_name, 1);
	g_autofree char *spaced = g_strstrip(with_single_spaces(text));
	GString *rest = g_string_new(spaced);

	parse_end(rest, type);
	parse_start(rest, type);
	for (size_t i = 0; i < G_N_ELEMENTS(keywords) && !type->keyword; i++)
		if (drop_first(rest, keywords[i]))
			type->keyword = keywords[i];
	type->name = g_string_free(rest, FALSE);
	return type;
}

void type_name_free(struct type_name *type)
{
	g_free(type->name);
	g_free(type);
}

bool type_name_is_reserved(const struct type_name *type)
{
	static const char *const words[] = {"void", "char",   "short",	  "int",
					    "long", "signed", "unsigned", NULL};
	g_autofree char *lower = g_ascii_strdown(type->name, -1);
	g_auto(GStrv) own = g_strsplit(lower, " ", -1);

	for (char **word = own; *word; word++)
		if (!g_strv_contains(words, *word))
			return false;
	return *own;
}
