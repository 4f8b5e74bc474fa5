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

char *spec_accept_name(struct spec_parser *parser)
{
	const char *start = parser->next;

	for (;; parser->next++) {
		if (g_str_has_prefix(parser->next, "::") && is_name_byte(parser->next[2]))
			parser->next++;
		else if (!is_name_byte(*parser->next))
			break;
	}
	return parser->next > start ? g_strndup(start, parser->next - start) : NULL;
}
