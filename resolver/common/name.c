#include "resolver/common/name.h"

#include <glib.h>
#include <limits.h>
#include <string.h>

#define HASH_DIGITS 16
#define LONGEST_CHARACTER 4

size_t printable_length(const char *text, size_t length)
{
	unsigned char first = text[0];

	if (first < 0x80)
		return first >= ' ' && first != 0x7f;

	gunichar character = g_utf8_get_char_validated(text, (gssize)length);
	if (!g_unichar_validate(character))
		return 0;
	switch (g_unichar_type(character)) {
	case G_UNICODE_CONTROL:
	case G_UNICODE_FORMAT: /* such as the marks that reverse the direction of a line */
	case G_UNICODE_LINE_SEPARATOR:
	case G_UNICODE_PARAGRAPH_SEPARATOR:
		return 0;
	default:
		return g_utf8_next_char(text) - text;
	}
}

char *name_escape_into(char *out, const char *text, size_t length)
{
	for (const char *end = text + length; text < end;) {
		unsigned char first = *text;
		size_t size = first < 0x80 ? 0 : printable_length(text, end - text);

		if (first > ' ' && first < 0x7f && first != '/' && first != '%') {
			*out++ = *text++;
		} else if (size && !g_unichar_isspace(g_utf8_get_char(text))) {
			out = mempcpy(out, text, size);
			text += size;
		} else {
			*out++ = '%';
			*out++ = "0123456789ABCDEF"[first >> 4];
			*out++ = "0123456789ABCDEF"[first & 15];
			text++;
		}
	}
	return out;
}

char *name_escape(const char *text)
{
	size_t length = strlen(text);
	g_autofree char *name = g_malloc(3 * length + 1);
	char *end = name_escape_into(name, text, length);

	*end = '\0';
	if (end - name <= NAME_MAX)
		return g_strdup(name);

	/* Cut between characters and between escapes. */
	end = g_utf8_find_prev_char(name, name + NAME_MAX - HASH_DIGITS);
	end -= end[-1] == '%' ? 1 : end[-2] == '%' ? 2 : 0;
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
	return g_strdup_printf("%.*s~%.*s", (int)(end - name), name, HASH_DIGITS, hash);
}

bool name_is_cut(const char *name)
{
	size_t length = strlen(name);

	return length > NAME_MAX - LONGEST_CHARACTER && name[length - HASH_DIGITS - 1] == '~';
}

bool name_is_escaped(const char *name)
{
	const char *end = name + strlen(name);

	for (const char *next = name; next < end; next = g_utf8_next_char(next)) {
		bool is_plain = g_ascii_isgraph(*next)
					? *next != '/'
					: printable_length(next, end - next) &&
						  !g_unichar_isspace(g_utf8_get_char(next));
		if (!is_plain)
			return false;
	}
	return end - name <= NAME_MAX;
}

bool text_is_printable(const char *text, const char *others)
{
	for (const char *end = text + strlen(text); text < end; text = g_utf8_next_char(text))
		if (!printable_length(text, end - text) && !strchr(others, *text))
			return false;
	return true;
}

char *printable_copy(const char *text)
{
	GString *copy = g_string_new(NULL);

	for (const char *end = text + strlen(text); text < end;) {
		size_t size = printable_length(text, end - text);

		if (size)
			g_string_append_len(copy, text, (gssize)size);
		else
			g_string_append_printf(copy, "\\x%02x", (unsigned char)*text);
		text += size ? size : 1;
	}
	return g_string_free(copy, FALSE);
}
