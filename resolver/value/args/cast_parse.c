/* Parses the `:TYPE` of a word of `args`. Whether it fits the value is found out at each site. */
#include "resolver/value/args/cast_parse.h"

#include "resolver/value/args/value_parse.h"

#include <string.h>

#define TYPES                                                                                      \
	"u8...u64, s8...s64, x8...x64, bWIDTH@OFFSET/SIZE, string, ustring, bytes, strings, "      \
	"path, symbol, symstr, errno, signal, syscall, enum(NAME), flags(PREFIX), ip, be16, "      \
	"be32, sockaddr or name"

static const struct {
	const char *word;
	enum cast_kind kind;
	unsigned size;
} keywords[] = {
	{"string", CAST_STRING, 0},   {"ustring", CAST_USER_STRING, 0},
	{"bytes", CAST_BYTES, 0},     {"strings", CAST_STRINGS, 0},
	{"path", CAST_PATH, 0},	      {"symbol", CAST_SYMBOL, 0},
	{"symstr", CAST_SYMSTR, 0},   {"errno", CAST_ERRNO, 0},
	{"signal", CAST_SIGNAL, 0},   {"syscall", CAST_SYSCALL, 0},
	{"enum", CAST_ENUM, 0},	      {"flags", CAST_FLAGS, 0},
	{"ip", CAST_IP, 0},	      {"be16", CAST_BIG_ENDIAN, 2},
	{"be32", CAST_BIG_ENDIAN, 4}, {"sockaddr", CAST_SOCKADDR, 0},
	{"name", CAST_NAME, 0},
};

static bool accept_keyword(struct spec_parser *parser, struct cast *cast)
{
	struct spec_parser ahead = *parser;
	g_autofree char *word = spec_accept_name(&ahead);

	for (size_t i = 0; word && i < G_N_ELEMENTS(keywords); i++) {
		if (g_ascii_strcasecmp(word, keywords[i].word) == 0) {
			cast->kind = keywords[i].kind;
			cast->size = keywords[i].size;
			parser->next = ahead.next;
			return true;
		}
	}
	return false;
}

static bool accept_size(struct spec_parser *parser, unsigned *size)
{
	unsigned bits;

	if (!spec_accept_count(parser, 8, 64, &bits) || (bits & (bits - 1)))
		return false;
	*size = bits / 8;
	return true;
}

static bool accept_number_type(struct spec_parser *parser, struct cast *cast)
{
	if (spec_accept(parser, "b")) {
		cast->kind = CAST_BITS;
		return spec_accept_count(parser, 1, 64, &cast->bit_size) &&
		       spec_accept(parser, "@") &&
		       spec_accept_count(parser, 0, 63, &cast->bit_offset) &&
		       spec_accept(parser, "/") && accept_size(parser, &cast->size) &&
		       cast->bit_offset + cast->bit_size <= 8 * cast->size;
	}
	if (spec_accept(parser, "u"))
		cast->kind = CAST_UNSIGNED;
	else if (spec_accept(parser, "s"))
		cast->kind = CAST_SIGNED;
	else if (spec_accept(parser, "x"))
		cast->kind = CAST_HEX;
	else
		return false;
	return !*parser->next || accept_size(parser, &cast->size);
}

static void skip_space(struct spec_parser *parser)
{
	while (g_ascii_isspace(*parser->next))
		parser->next++;
}

static bool parse_count(struct spec_parser *parser, struct cast *cast)
{
	return !spec_accept(parser, "[") ||
	       (spec_accept_count(parser, 1, ARGS_MAX_ELEMENTS, &cast->count) &&
		spec_accept(parser, "]")) ||
	       spec_expected(parser, "a length from 1 to 64 and then ]");
}

static bool is_number_alone(const char *text)
{
	const char *end = text + strspn(text, G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z);

	while (g_ascii_isspace(*end))
		end++;
	return g_ascii_isdigit(*text) && (!*end || *end == ']');
}

static bool parse_length(struct spec_parser *parser, struct cast *cast)
{
	if (!spec_accept(parser, "["))
		return true;
	skip_space(parser);
	if (*parser->next == ']' || is_number_alone(parser->next)) {
		if (!spec_accept_count(parser, 1, INT32_MAX, &cast->limit))
			return spec_expected(parser, "a length from 1 up, or a value that has it");
	} else if (!(cast->length = spec_parse_expression(parser))) {
		return false;
	}
	skip_space(parser);
	return spec_accept(parser, "]") || spec_expected(parser, "]");
}

static bool parse_name(struct spec_parser *parser, struct cast *cast, const char *what)
{
	if (!spec_accept(parser, "("))
		return spec_expected(parser, what);
	skip_space(parser);
	spec_accept(parser, "enum ");
	if (!(cast->name = spec_accept_name(parser)))
		return spec_expected(parser, what);
	skip_space(parser);
	return spec_accept(parser, ")") || spec_expected(parser, ")");
}

bool spec_parse_cast(struct spec_parser *parser, struct cast *cast)
{
	const char *start = parser->next;

	if (!accept_keyword(parser, cast) && !accept_number_type(parser, cast)) {
		parser->next = start;
		return spec_expected(parser, "a type: " TYPES);
	}
	switch (cast->kind) {
	case CAST_UNSIGNED:
	case CAST_SIGNED:
	case CAST_HEX:
		return parse_count(parser, cast);
	case CAST_STRING:
	case CAST_USER_STRING:
	case CAST_BYTES:
	case CAST_SOCKADDR:
		return parse_length(parser, cast);
	case CAST_ENUM:
		return parse_name(parser, cast, "the name of an enum, as in enum(tcp_ca_state)");
	case CAST_FLAGS:
		return parse_name(parser, cast, "what the names begin with, as in flags(O_)");
	default:
		return true;
	}
}
