/*
 * Fields are printed as NAME=VALUE beside built-in ones such as `time` and `comm`, but a variable
 * in somebody's debug file may be called anything. So a field's name is the variable's with awkward
 * bytes written as %XX, and with `_` added if a built-in has that name.
 */
#include "resolver/value/args/field_name.h"

#include "resolver/value/args/split.h"

#include <glib.h>
#include <string.h>

bool name_is_built_in(const char *name)
{
	static const char *const names[] = {"time",	"cpu",	    "comm",  "tid",
					    "function", "point",    "probe", "stack",
					    "ret",	"duration", NULL};

	return g_strv_contains(names, name);
}

bool can_name_field(const char *word)
{
	for (; *word; word++)
		if (!g_ascii_isgraph(*word) || strchr("\"\\=", *word))
			return false;
	return true;
}

char *field_name(const char *variable)
{
	GString *name = g_string_new(NULL);

	for (const char *byte = variable; *byte; byte++)
		if (g_ascii_isgraph(*byte) && !strchr("\"'\\=%", *byte))
			g_string_append_c(name, *byte);
		else
			g_string_append_printf(name, "%%%02X", (unsigned char)*byte);
	if (name_is_built_in(variable) || !*variable)
		g_string_append_c(name, '_');
	return g_string_free(name, FALSE);
}

bool word_means(const char *word, const char *variable)
{
	size_t length = strlen(variable);

	return strncmp(word, variable, length) == 0 &&
	       (!word[length] || (strcmp(word + length, "_") == 0 && name_is_built_in(variable)));
}

/* `@table+8` is not `@table + 8`. */
static bool would_join(const GString *before, char next)
{
	char last = before->len ? before->str[before->len - 1] : '\0';

	return (is_word_byte(last) && is_word_byte(next)) || (last == '&' && next == '&') ||
	       ((next == '+' || next == '-') && is_word_byte(last) && strchr(before->str, '@'));
}

char *word_as_name(const char *word)
{
	GString *name = g_string_new(NULL);

	for (; *word; word++) {
		if (!g_ascii_isspace(*word))
			g_string_append_c(name, *word);
		else if (would_join(name, word[1]))
			g_string_append(name, "%20");
	}
	return g_string_free(name, FALSE);
}
