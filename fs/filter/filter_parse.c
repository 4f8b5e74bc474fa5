/*
 * A recursive descent, which checks each comparison against what its field can be at the sites of
 * the plan.
 *
 *   filter     = any { NEWLINE any }         all lines must hold
 *   any        = all { "||" all }
 *   all        = single { "&&" single }
 *   single     = "!" single | "(" any ")" | FIELD [ OPERATOR operand ]
 *   operand    = VALUE | flags | "(" flags ")" | VARIANT "(" PARTS ")" | [ VARIANT ] "{" PARTS "}"
 *   flags      = VALUE { "|" VALUE }
 */
#include "fs/filter/filter_parse.h"

#include "fs/filter/bytes_operand.h"
#include "fs/filter/flags_operand.h"
#include "fs/filter/whole_operand.h"

static struct filter *parse_any(struct filter_parser *parser, GError **error);

static bool parse_operand(struct filter_parser *parser, const struct traits *traits,
			  struct filter *test, GError **error)
{
	bool is_taken = false;

	if (traits_have_style(traits, STYLE_BYTES))
		return operand_parse_bytes(parser, test, error);
	if (traits->is_whole && !operand_parse_whole(parser, traits, test, &is_taken, error))
		return false;
	if (is_taken)
		return true;
	if (operand_has_flags(&parser->tokens, traits, test))
		return operand_parse_flags(parser, traits, test, error);
	if (!(traits_are_of_address(traits) ? operand_parse_address
					    : operand_parse_value)(parser, traits, test, error))
		return false;
	return test->operand.kind != OPERAND_FIELD ||
	       operand_check_address_field(parser, traits, test, error);
}

/* Refuses the comparisons that would quietly never hold. */
static bool check_comparison(const struct filter_parser *parser, const char *at,
			     const struct traits *traits, const struct filter *test, GError **error)
{
	const struct filter_operand *operand = &test->operand;

	if (traits->is_array && !traits->can_be_number && !traits->can_be_text &&
	    !operand->is_variant)
		return tokens_refuse(&parser->tokens, at, error,
				     "this field is an array; record one element with args");
	if (operand->kind == OPERAND_TEXT && test->kind >= TEST_LESS && test->kind <= TEST_BITS)
		return tokens_refuse(&parser->tokens, at, error,
				     "text has no order or bits; use ==, !=, ~ or !~");
	if (operand->kind == OPERAND_NUMBER && traits->can_be_number && !traits->can_be_negative &&
	    test->kind != TEST_BITS &&
	    (operand->real < 0 || (test->kind == TEST_LESS && operand->real == 0)))
		return tokens_refuse(&parser->tokens, at, error,
				     "this field is unsigned and never negative; give it a sign in "
				     "args, as in ret:s32 or arg1:s64");
	return true;
}

/* Reads what follows the field's name, which is `at`. */
static bool parse_relation(struct filter_parser *parser, const char *at,
			   const struct traits *traits, struct filter *test, GError **error)
{
	struct tokens *tokens = &parser->tokens;

	if (tokens->kind == TOKEN_OPERATOR && tokens->test >= TEST_EQUAL) {
		test->kind = tokens->test;
		if (!tokens_advance(tokens, error) || !parse_operand(parser, traits, test, error) ||
		    !tokens_advance(tokens, error))
			return false;
	} else if (traits->can_be_text || traits->is_whole) {
		return tokens_refuse(tokens, tokens->start, error,
				     "a comparison is missing; use ==, !=, ~ or !~");
	} else {
		filter_operand_set_number(&test->operand, 0);
	}
	return check_comparison(parser, at, traits, test, error);
}

static struct filter *parse_comparison(struct filter_parser *parser, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	const char *at = tokens->start;
	owned(filter) test = filter_new(TEST_UNEQUAL, NULL, NULL);
	g_autoptr(GError) unknown = NULL;

	if (tokens->kind != TOKEN_WORD) {
		tokens_refuse(
			tokens, at, error,
			"a field's name is missing; write, say, count > 10 && comm == \"cat\"");
		return NULL;
	}
	if (!selector_find(parser->plan, tokens->word->str, &test->field, &unknown)) {
		tokens_refuse(tokens, at, error, "%s", unknown->message);
		return NULL;
	}
	if (!tokens_advance(tokens, error))
		return NULL;

	struct traits traits = traits_of_field(parser->plan, &test->field);
	bool is_read = parse_relation(parser, at, &traits, test, error);
	traits_clear(&traits);
	return is_read ? g_steal_pointer(&test) : NULL;
}

static bool at_operator(const struct filter_parser *parser, enum test_kind test)
{
	return parser->tokens.kind == TOKEN_OPERATOR && parser->tokens.test == test;
}

static struct filter *parse_single(struct filter_parser *parser, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	const char *at = tokens->start;
	bool is_not = at_operator(parser, TEST_NOT);

	if (!filter_parser_count(parser, error))
		return NULL;
	if (!is_not && tokens->kind != TOKEN_OPEN)
		return parse_comparison(parser, error);
	if (!tokens_advance(tokens, error))
		return NULL;

	owned(filter) inner = is_not ? parse_single(parser, error) : parse_any(parser, error);
	if (!inner)
		return NULL;
	if (is_not)
		return filter_new(TEST_NOT, g_steal_pointer(&inner), NULL);
	if (tokens->kind != TOKEN_CLOSE) {
		tokens_refuse(tokens, at, error,
			      "this ( is not closed; add a ), or a missing && or ||");
		return NULL;
	}
	return tokens_advance(tokens, error) ? g_steal_pointer(&inner) : NULL;
}

static struct filter *parse_chain(struct filter_parser *parser, enum test_kind joint,
				  GError **error)
{
	owned(filter) chain = NULL;

	for (;;) {
		struct filter *next = joint == TEST_OR ? parse_chain(parser, TEST_AND, error)
						       : parse_single(parser, error);

		if (!next)
			return NULL;
		chain = chain ? filter_new(joint, chain, next) : next;
		if (parser->tokens.kind == TOKEN_BAR) {
			tokens_refuse(&parser->tokens, parser->tokens.start, error,
				      "| is no operator; write ||");
			return NULL;
		}
		if (!at_operator(parser, joint))
			return g_steal_pointer(&chain);
		if (!tokens_advance(&parser->tokens, error))
			return NULL;
	}
}

static struct filter *parse_any(struct filter_parser *parser, GError **error)
{
	return parse_chain(parser, TEST_OR, error);
}

bool filter_parse(const char *text, const struct plan *plan, struct filter **filter, GError **error)
{
	g_autoptr(GString) word = g_string_new(NULL);
	struct filter_parser parser = {.tokens = {.text = text, .end = text, .word = word},
				       .plan = plan};
	owned(filter) lines = NULL;

	*filter = NULL;
	if (!tokens_advance(&parser.tokens, error))
		return false;
	while (parser.tokens.kind != TOKEN_END) {
		if (lines && !parser.tokens.starts_line)
			return tokens_refuse(&parser.tokens, parser.tokens.start, error,
					     "unexpected text; join comparisons with && or ||, and "
					     "put no space before a unit");

		struct filter *line = parse_any(&parser, error);
		if (!line)
			return false;
		lines = lines ? filter_new(TEST_AND, lines, line) : line;
	}
	*filter = g_steal_pointer(&lines);
	return true;
}
