/*
 * Most of the work on an event is printing it, and printf would take several times as long as all
 * the rest. So digits are made, and strings are checked, eight bytes at a time in one register.
 */
#include "fs/event/print.h"

#include "resolver/common/name.h"

static const char hex_digits[] = "0123456789abcdef";

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define EIGHT_DIGITS UINT64_C(100000000)

/* Each of the eight in a byte, the first lowest. All halves, then all quarters, are split at once.
 */
static uint64_t split_digits(uint32_t number)
{
	uint64_t halves = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t hundreds =
		halves * 10486 >> 20 & UINT64_C(0x0000007f0000007f); /* divides by 100 */
	uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
	uint64_t tens = quarters * 103 >> 10 & UINT64_C(0x000f000f000f000f);

	return tens | (quarters - 10 * tens) << 8;
}

/* Writes eight bytes, of which the first `count` matter. */
static char *put_digits(char *out, uint64_t digits, unsigned count)
{
	uint64_t bytes = GUINT64_TO_LE((digits + EACH_BYTE('0')) >> 8 * (8 - count));

	memcpy(out, &bytes, sizeof(bytes));
	return out + count;
}

static char *put_leading_digits(char *out, uint32_t number)
{
	uint64_t digits = split_digits(number);

	return put_digits(out, digits, 8 - (__builtin_ctzll(digits | UINT64_C(1) << 56) >> 3));
}

char *print_unsigned(char *out, uint64_t number)
{
	if (number < EIGHT_DIGITS)
		return put_leading_digits(out, number);

	uint64_t upper = number / EIGHT_DIGITS;
	if (upper < EIGHT_DIGITS)
		out = put_leading_digits(out, upper);
	else
		out = put_digits(put_leading_digits(out, upper / EIGHT_DIGITS),
				 split_digits(upper % EIGHT_DIGITS), 8);
	return put_digits(out, split_digits(number % EIGHT_DIGITS), 8);
}

char *print_signed(char *out, int64_t number)
{
	*out = '-';
	return number < 0 ? print_unsigned(out + 1, -(uint64_t)number)
			  : print_unsigned(out, number);
}

char *print_hex(char *out, uint64_t number)
{
	int digits = (67 - __builtin_clzll(number | 1)) / 4;

	out = print_literal(out, "0x");
	for (int i = digits - 1; i >= 0; i--, number >>= 4)
		out[i] = hex_digits[number & 15];
	return out + digits;
}

char *print_nanoseconds(char *out, uint32_t number)
{
	*out = (char)('0' + number / EIGHT_DIGITS);
	return put_digits(out + 1, split_digits(number % EIGHT_DIGITS), 8);
}

static char *put_json_unit(char *out, gunichar unit)
{
	out = print_literal(out, "\\u");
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

G_GNUC_NO_INLINE static char *put_unusual(char *out, const char **text, const char *end,
					  enum encoding encoding)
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
		out = print_literal(out, "\\x");
		*out++ = hex_digits[byte >> 4];
		*out++ = hex_digits[byte & 15];
		++*text;
	}
	return out;
}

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

/* Stops at the end, or at a NUL if that is to end it. */
static inline char *put_string(char *out, const char *text, size_t length, bool ends_at_nul,
			       enum encoding encoding)
{
	const char *end = text + length;

	*out++ = '"';
	for (; end - text >= 8 && are_plain(text); text += 8)
		out = mempcpy(out, text, 8);
	while (text < end) {
		char byte = *text;
		const char *unusual = text++;

		if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
			*out++ = byte;
		} else if (!byte && ends_at_nul) {
			break;
		} else {
			out = put_unusual(out, &unusual, end, encoding);
			text = unusual;
		}
	}
	*out++ = '"';
	return out;
}

char *print_string(char *out, const char *text, size_t length, enum encoding encoding)
{
	return put_string(out, text, length, false, encoding);
}

char *print_c_string(char *out, const char *text, size_t size, enum encoding encoding)
{
	return put_string(out, text, size, true, encoding);
}
