#include "fs/filter/bytes_operand.h"

#include "fs/event/address_text.h"
#include "fs/event/hex_text.h"

static bool take_ip(const struct tokens *tokens, struct filter_operand *operand)
{
	*operand = (struct filter_operand){.kind = OPERAND_IP};
	return ip_prefix_parse(tokens->word->str, &operand->prefix);
}

/* A bare word that is no address is more likely a mistake than the name of a socket. */
static bool take_sockaddr(const struct tokens *tokens, struct filter_operand *operand)
{
	const GString *word = tokens->word;
	g_autoptr(GString) recorded = sockaddr_parse(word->str);

	if (!recorded && (tokens->kind == TOKEN_STRING || *word->str == '/' || *word->str == '@'))
		recorded = sockaddr_of_path((struct text){word->str, word->len});
	if (recorded)
		filter_operand_set_text(operand, recorded->str, recorded->len);
	return recorded;
}

bool operand_parse_address(struct filter_parser *parser, const struct traits *traits,
			   struct filter *test, GError **error)
{
	const struct tokens *tokens = &parser->tokens;
	bool is_socket = traits_have_style(traits, STYLE_SOCKADDR);

	if (tokens->kind < TOKEN_WORD)
		return operand_refuse_missing(tokens, error);
	if (filter_is_glob(test)) {
		filter_operand_set_text(&test->operand, tokens->word->str, tokens->word->len);
		return true;
	}
	if (!filter_is_equality(test))
		return tokens_refuse(tokens, tokens->start, error,
				     "an address has no order or bits; use == or != with a network "
				     "such as 10.0.0.0/8");
	if (take_ip(tokens, &test->operand))
		return traits->can_be_text || IN6_IS_ADDR_V4MAPPED(&test->operand.prefix.address) ||
		       tokens_refuse(tokens, tokens->start, error,
				     "this field has 4 bytes and is never an IPv6 address; name "
				     "one of 16");
	return operand_take_field(parser, test) ||
	       (is_socket && take_sockaddr(tokens, &test->operand)) ||
	       tokens_refuse(
		       tokens, tokens->start, error,
		       "%.60s is no address; write one such as 127.0.0.1, ::1 or 10.0.0.0/8%s",
		       tokens->word->str,
		       is_socket ? ", 127.0.0.1:80, [::1]:80, \"/run/socket\" or AF_NETLINK"
				 : ", without a port");
}

bool operand_check_address_field(const struct filter_parser *parser, const struct traits *traits,
				 const struct filter *test, GError **error)
{
	struct traits other = traits_of_field(parser->plan, &test->operand.field);
	bool fits = (!traits_are_of_address(traits) && !traits_are_of_address(&other)) ||
		    (traits->styles == other.styles && traits->can_be_text == other.can_be_text) ||
		    (!other.can_be_text && !other.can_be_number);

	traits_clear(&other);
	return fits || tokens_refuse(&parser->tokens, parser->tokens.start, error,
				     "an address equals only another of its type and size; record "
				     "both fields alike in args");
}

bool operand_parse_bytes(struct filter_parser *parser, struct filter *test, GError **error)
{
	const struct tokens *tokens = &parser->tokens;
	GString *word = tokens->word;

	if (tokens->kind < TOKEN_WORD)
		return operand_refuse_missing(tokens, error);
	if (operand_take_field(parser, test))
		return true;
	if (filter_is_glob(test)) {
		filter_operand_set_text(&test->operand, g_string_ascii_down(word)->str, word->len);
		return true;
	}

	g_autoptr(GString) bytes = hex_bytes_parse((struct text){word->str, word->len});
	if (!bytes)
		return tokens_refuse(tokens, tokens->start, error,
				     "this field is in hex; give two digits for each byte, as in "
				     "\"de ad be ef\", or record it with :string in args");
	filter_operand_set_text(&test->operand, bytes->str, bytes->len);
	return true;
}
