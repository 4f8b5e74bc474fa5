#include "fs/event/hex_text.h"

_Static_assert(HEX_TEXT_PER_BYTE <= PRINT_BYTE_BOUND, "it needs no more room than a string");

char *print_hex_bytes(char *out, struct text bytes)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.length; i++) {
		unsigned char byte = bytes.bytes[i];

		if (i)
			*out++ = ' ';
		*out++ = digits[byte >> 4];
		*out++ = digits[byte & 15];
	}
	return out;
}

GString *hex_bytes_parse(struct text text)
{
	g_autoptr(GString) bytes = g_string_new(NULL);

	for (const char *at = text.bytes, *end = at + text.length; at < end; at++) {
		if (g_ascii_isspace(*at))
			continue;
		if (end - at < 2 || !g_ascii_isxdigit(at[0]) || !g_ascii_isxdigit(at[1]))
			return NULL;
		g_string_append_c(bytes,
				  g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]));
		at++;
	}
	return g_steal_pointer(&bytes);
}
