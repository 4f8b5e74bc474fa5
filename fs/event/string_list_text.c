/*
 *   text                  JSON
 *   {"ls",?,"-l"}         ["ls",null,"-l"]
 *   {"ls","/us"...}...    ["ls","/us...","..."]
 */
#include "fs/event/string_list_text.h"

#include "fs/record/string_list.h"

struct listed_string {
	struct text text;
	bool is_read;
	bool is_cut;
};

/* Takes the first string off `rest`. */
static struct listed_string take_string(struct text *rest)
{
	size_t length = strnlen(rest->bytes + 1, rest->length - 1);
	size_t size = MIN(length + EMPTY_STRING_BYTES, rest->length);
	struct listed_string string = {{rest->bytes + 1, length},
				       *rest->bytes == STRING_IS_READ,
				       size < length + EMPTY_STRING_BYTES};

	*rest = (struct text){rest->bytes + size, rest->length - size};
	return string;
}

static char *put_listed(char *out, struct listed_string string, enum encoding encoding)
{
	if (!string.is_read)
		return stpcpy(out, encoding == ENCODING_JSON ? "null" : "?");
	out = print_string(out, string.text.bytes, string.text.length, encoding);
	if (!string.is_cut)
		return out;
	return encoding == ENCODING_JSON ? stpcpy(out - 1, "...\"") : stpcpy(out, "...");
}

char *format_string_list(char *out, const struct field_value *list, enum encoding encoding)
{
	*out++ = encoding == ENCODING_JSON ? '[' : '{';
	for (struct text rest = list->text; rest.length;) {
		if (rest.bytes != list->text.bytes)
			*out++ = ',';
		out = put_listed(out, take_string(&rest), encoding);
	}
	if (encoding == ENCODING_TEXT)
		return stpcpy(out, list->is_cut ? "}..." : "}");
	if (list->is_cut)
		out = stpcpy(out, list->text.length ? ",\"...\"" : "\"...\"");
	return print_literal(out, "]");
}

char *string_list_text(const struct field_value *list)
{
	char *text = g_malloc(PRINT_BYTE_BOUND * list->text.length + PRINT_NUMBER_BOUND);

	format_string_list(text, list, ENCODING_TEXT);
	return text;
}

G_GNUC_NO_INLINE char *string_list_joined(const struct field_value *list)
{
	GString *joined = g_string_sized_new(list->text.length);

	for (struct text rest = list->text; rest.length;) {
		struct listed_string string = take_string(&rest);

		g_string_append_len(joined, string.text.bytes, (gssize)string.text.length);
		if (!string.is_read)
			g_string_append_c(joined, '?');
		if (rest.length)
			g_string_append_c(joined, ' ');
	}
	return g_string_free(joined, FALSE);
}
