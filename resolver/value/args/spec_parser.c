#include "resolver/value/args/spec_parser.h"

#include "arch/common/operand.h"

#include <string.h>

bool spec_expected(const struct spec_parser *parser, const char *what)
{
	const char *text = parser->text;

	if (*parser->next == ',')
		return refuse(parser->error, EINVAL,
			      "args: `%s` has a comma; separate fields with spaces", text);
	return refuse(parser->error, EINVAL, "args: at character %td of `%s`, expected %s",
		      parser->next - text + 1, text, what);
}

bool spec_accept(struct spec_parser *parser, const char *word)
{
	if (g_ascii_strncasecmp(parser->next, word, strlen(word)) != 0)
		return false;
	parser->next += strlen(word);
	return true;
}

bool spec_accept_count(struct spec_parser *parser, unsigned low, unsigned high, unsigned *count)
{
	const char *end = parser->next;
	int64_t number;

	if (!g_ascii_isdigit(*end) || !operand_number(&end, &number) || number < low ||
	    number > high)
		return false;
	*count = number;
	parser->next = end;
	return true;
}

static bool is_name_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* Of a character beyond ASCII as a field's name has it, such as `%C3%A9`; or 0. */
static size_t escaped_length(const char *text)
{
	char bytes[4];

	for (size_t count = 0; count < sizeof(bytes); count++, text += strlen("%XX")) {
		if (*text != '%' || !g_ascii_isxdigit(text[1]) || !g_ascii_isxdigit(text[2]))
			break;
		bytes[count] =
			(char)(g_ascii_xdigit_value(text[1]) << 4 | g_ascii_xdigit_value(text[2]));
		if (g_utf8_validate_len(bytes, count + 1, NULL))
			return count ? (count + 1) * strlen("%XX") : 0;
	}
	return 0;
}

/* Compilers make up names such as `_vptr.Base`, `_vptr$Base` and, in a pack, `args#0`. */
static size_t next_in_name(const char *start, const char *next)
{
	if (is_name_byte(*next))
		return 1;
	if (next > start && (*next == '$' || *next == '#') && is_name_byte(next[1]))
		return 1;
	if (g_str_has_prefix(next, "::") && is_name_byte(next[2]))
		return strlen("::");
	if (next - start == strlen("_vptr") && g_str_has_prefix(start, "_vptr."))
		return 1;
	return escaped_length(next);
}

bool spec_is_at_name(const struct spec_parser *parser)
{
	return next_in_name(parser->next, parser->next);
}

char *spec_accept_name(struct spec_parser *parser)
{
	const char *start = parser->next;

	for (size_t length; (length = next_in_name(start, parser->next));)
		parser->next += length;
	return parser->next > start ? g_uri_unescape_segment(start, parser->next, NULL) : NULL;
}
