#include "fs/filter/flags_operand.h"

bool operand_has_flags(const struct tokens *tokens, const struct traits *traits,
		       const struct filter *test)
{
	const char *word = tokens->word->str;

	if (filter_is_glob(test) ||
	    !(traits_have_style(traits, STYLE_FLAGS) || traits->constants->len ||
	      (traits->enumerators->len && test->kind == TEST_BITS)))
		return false;
	if (tokens->kind == TOKEN_STRING && !traits_find_enumerator(traits, word, false) &&
	    (strchr(word, '|') || g_ascii_isdigit(*word)))
		return true;
	return tokens->kind == TOKEN_OPEN || tokens_bar_follows(tokens);
}

/* Makes the test hold also where the bits under the flag's mask are its value. */
static void add_masked(struct filter *test, const struct enumerator *flag)
{
	struct filter *masked = filter_new(TEST_BITS, NULL, NULL);

	masked->field = test->field;
	filter_operand_set_number(&masked->operand, (uint64_t)flag->value);
	masked->operand.mask = enumerator_bits(flag);
	*test = (struct filter){.kind = TEST_OR,
				.left = g_memdup2(test, sizeof(*test)),
				.right = masked,
				.field = test->field};
}

/* The bits are gathered in the comparison that the test was at first, its leftmost. */
static bool add_flag(struct filter_parser *parser, const struct traits *traits, const char *word,
		     struct filter *test, GError **error)
{
	const struct enumerator *flag = traits_find_enumerator(traits, word, true);
	bool is_hex = g_ascii_strncasecmp(word, "0x", 2) == 0;
	uint64_t bits = flag ? (uint64_t)flag->value : 0;
	struct filter *first = test;

	while (first->left)
		first = first->left;
	if (!flag && !g_ascii_string_to_unsigned(word + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0,
						 UINT64_MAX, &bits, NULL))
		return *word ? operand_refuse_word(&parser->tokens, traits, word, error)
			     : operand_refuse_missing(&parser->tokens, error);
	if (!flag || !flag_mask_in_test(flag, first->kind)) {
		filter_operand_set_number(
			&first->operand,
			first->operand.integer |
				(traits->can_be_negative ? (__int128)(int64_t)bits : bits));
		return true;
	}
	add_masked(test, flag);
	return filter_parser_count(parser, error);
}

/* A string may have several, as JSON gives them. */
static bool add_flags_of_token(struct filter_parser *parser, const struct traits *traits,
			       struct filter *test, GError **error)
{
	g_auto(GStrv) words = g_strsplit(parser->tokens.word->str, "|", -1);

	if (parser->tokens.kind < TOKEN_WORD || !*words)
		return operand_refuse_missing(&parser->tokens, error);
	for (char **word = words; *word; word++)
		if (!add_flag(parser, traits, g_strstrip(*word), test, error))
			return false;
	return true;
}

bool operand_parse_flags(struct filter_parser *parser, const struct traits *traits,
			 struct filter *test, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	const char *open = tokens->kind == TOKEN_OPEN ? tokens->start : NULL;

	filter_operand_set_number(&test->operand, 0);
	if (open && !tokens_advance(tokens, error))
		return false;
	for (;;) {
		if (!add_flags_of_token(parser, traits, test, error))
			return false;
		if (!open && !tokens_bar_follows(tokens))
			return true;
		if (!tokens_advance(tokens, error))
			return false;
		if (tokens->kind != TOKEN_BAR)
			break;
		if (!tokens_advance(tokens, error))
			return false;
	}
	return tokens->kind == TOKEN_CLOSE ||
	       tokens_refuse(tokens, open, error, "this ( is not closed; add a ), or a missing |");
}
