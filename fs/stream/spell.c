#include "fs/stream/spell.h"

#include "resolver/name.h"

static const char hex_digits[] = "0123456789abcdef";

#define TEN(tens)                                                                                  \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char digit_pairs[] =
	TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");

static void put_pair(char *out, uint64_t pair)
{
	memcpy(out, &digit_pairs[2 * pair], 2);
}

char *spell_unsigned(char *out, uint64_t number)
{
	static const uint64_t powers[] = {0,
					  10,
					  100,
					  1000,
					  10000,
					  100000,
					  1000000,
					  10000000,
					  100000000,
					  1000000000,
					  10000000000,
					  100000000000,
					  1000000000000,
					  10000000000000,
					  100000000000000,
					  1000000000000000,
					  10000000000000000,
					  100000000000000000,
					  1000000000000000000,
					  UINT64_C(10000000000000000000)};
	unsigned guess = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* that is, log10(2) */
	char *end = out + guess + (number >= powers[guess]);
	char *at = end;
	for (; number >= 100; number /= 100)
		put_pair(at -= 2, number % 100);
	if (number >= 10)
		put_pair(at - 2, number);
	else
		at[-1] = (char)('0' + number);
	return end;
}

char *spell_signed(char *out, int64_t number)
{
	*out = '-';
	return number < 0 ? spell_unsigned(out + 1, -(uint64_t)number)
			  : spell_unsigned(out, number);
}

char *spell_hex(char *out, uint64_t number)
{
	int digits = (67 - __builtin_clzll(number | 1)) / 4;

	out = spell_literal(out, "0x");
	for (int i = digits - 1; i >= 0; i--, number >>= 4)
		out[i] = hex_digits[number & 15];
	return out + digits;
}

char *spell_nanoseconds(char *out, uint32_t number)
{
	uint32_t high = number / 10000, low = number % 10000;

	*out = (char)('0' + high / 10000);
	put_pair(out + 1, high / 100 % 100);
	put_pair(out + 3, high % 100);
	put_pair(out + 5, low / 100);
	put_pair(out + 7, low % 100);
	return out + 9;
}

static char *put_json_unit(char *out, gunichar unit)
{
	out = spell_literal(out, "\\u");
	for (int shift = 12; shift >= 0; shift -= 4)
		*out++ = hex_digits[unit >> shift & 15];
	return out;
}

/* JSON holds characters, not bytes, so a byte that is not UTF-8 becomes U+FFFD. */
static char *put_json_escape(char *out, const char **text, const char *end)
{
	gunichar character = **text ? g_utf8_get_char_validated(*text, end - *text) : 0;

	if (!g_unichar_validate(character)) {
		++*text;
		return put_json_unit(out, 0xfffd);
	}
	*text = g_utf8_next_char(*text);
	if (character <= 0xffff)
		return put_json_unit(out, character);
	character -= 0x10000;
	return put_json_unit(put_json_unit(out, 0xd800 | character >> 10),
			     0xdc00 | (character & 0x3ff));
}

static char short_escape(char byte)
{
	switch (byte) {
	case '"':
	case '\\':
		return byte;
	case '\n':
		return 'n';
	case '\r':
		return 'r';
	case '\t':
		return 't';
	default:
		return 0;
	}
}

static char *put_unusual(char *out, const char **text, const char *end, enum encoding encoding)
{
	unsigned char byte = **text;
	char letter = short_escape(**text);
	size_t size = printable_length(*text, end - *text);

	if (letter) {
		*out++ = '\\';
		*out++ = letter;
		++*text;
	} else if (size) {
		out = mempcpy(out, *text, size);
		*text += size;
	} else if (encoding == ENCODING_JSON) {
		out = put_json_escape(out, text, end);
	} else {
		out = spell_literal(out, "\\x");
		*out++ = hex_digits[byte >> 4];
		*out++ = hex_digits[byte & 15];
		++*text;
	}
	return out;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Whether all eight bytes are printable ASCII other than a quote and a backslash. */
static bool are_plain(const char *text)
{
	uint64_t bytes;

	memcpy(&bytes, text, sizeof(bytes));

	/* Among ASCII bytes, each term sets a top bit only if some byte is what it looks for. */
	uint64_t unusual = bytes | (bytes + EACH_BYTE(1)) | (bytes - EACH_BYTE(' ')) |
			   ((bytes ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
			   ((bytes ^ EACH_BYTE('\\')) - EACH_BYTE(1));
	return !(unusual & EACH_BYTE(0x80));
}

char *spell_string(char *out, const char *text, size_t length, enum encoding encoding)
{
	const char *end = text + length;

	*out++ = '"';
	for (; end - text >= 8 && are_plain(text); text += 8)
		out = mempcpy(out, text, 8);
	while (text < end) {
		char byte = *text;

		if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
			*out++ = *text++;
		else
			out = put_unusual(out, &text, end, encoding);
	}
	*out++ = '"';
	return out;
}
