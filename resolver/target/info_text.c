#include "resolver/target/info_text.h"

#include "resolver/common/name.h"

#include <string.h>

#define LABEL_WIDTH 10
#define TEXT_WIDTH (79 - LABEL_WIDTH)

/* A word is never split, however long, so that a path or a name can be copied. */
static size_t line_length(const char *text)
{
	size_t length = strnlen(text, TEXT_WIDTH + 1);

	if (length <= TEXT_WIDTH)
		return length;

	const char *space = memrchr(text, ' ', length);
	return space && space > text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

void info_text_row(GString *info, const char *label, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *text = printable_copy(raw);
	for (const char *rest = text; *rest; rest += strspn(rest, " "), label = "") {
		size_t length = line_length(rest);

		g_string_append_printf(info, "%-*s %.*s\n", LABEL_WIDTH, label, (int)length, rest);
		rest += length;
	}
}
