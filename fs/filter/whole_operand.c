#include "fs/filter/whole_operand.h"

#include "fs/filter/printed_words.h"

static bool take_variant(const struct traits *traits, const char *name, name_comparer *compare,
			 struct filter *test)
{
	const struct enumerator *variant = enumerator_among(traits->variants, name, compare);

	if (!variant)
		return false;
	filter_operand_set_text(&test->operand, variant->name, strlen(variant->name));
	test->operand.is_variant = true;
	return true;
}

/* Beside a part that is a string, a word in quotes is a string too. */
static bool take_name(const struct filter_parser *parser, const struct traits *traits,
		      struct filter *test)
{
	const char *word = parser->tokens.word->str;

	if (!filter_is_equality(test) || (parser->tokens.kind != TOKEN_WORD && traits->can_be_text))
		return false;
	return take_variant(traits, word, strcmp, test) ||
	       (!traits_find_enumerator(traits, word, false) &&
		(operand_take_field(parser, test) ||
		 take_variant(traits, word, g_ascii_strcasecmp, test)));
}

/* Whether the field can be printed so, as far as its first bracket. */
static bool begins_as_printed(const struct traits *traits, const char *text)
{
	size_t length = strcspn(text, "({");
	g_autofree char *name = g_strndup(text, length);

	return text[length] && (length ? enumerator_among(traits->variants, name, strcmp) != NULL
				       : traits->can_be_list);
}

static bool refuse_for_whole(const struct tokens *tokens, const struct traits *traits,
			     const struct filter *test, GError **error)
{
	g_autoptr(GString) remedy = g_string_new(NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned i = 0; i < traits->variants->len; i++) {
		char *name = ((struct enumerator *)traits->variants->pdata[i])->name;

		if (g_hash_table_add(seen, name) && g_hash_table_size(seen) <= NAMES_SHOWN)
			g_string_append_printf(remedy, "%s %s", i ? "" : " one of", name);
	}
	if (g_hash_table_size(seen) > NAMES_SHOWN)
		g_string_append(remedy, " ...");
	g_string_append(remedy, remedy->len ? ", or all that it shows" : " all that it shows");
	if (traits->some_part)
		g_string_append_printf(remedy, ", or name a part, such as %s", traits->some_part);
	if (!filter_is_equality(test))
		return tokens_refuse(tokens, tokens->start, error,
				     "this field has no order or bits; give == or !=%s",
				     remedy->str);
	return tokens_refuse(tokens, tokens->start, error,
			     "%.60s is not a value of this field; give%s", tokens->word->str,
			     remedy->str);
}

bool operand_parse_whole(struct filter_parser *parser, const struct traits *traits,
			 struct filter *test, bool *is_taken, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	bool can_be_part = traits->can_be_text || traits->can_be_number;

	if (!tokens_join_parts(tokens, error))
		return false;
	if (tokens->kind < TOKEN_WORD)
		return can_be_part || operand_refuse_missing(tokens, error);
	*is_taken = take_name(parser, traits, test);
	if (*is_taken || (can_be_part && tokens->kind != TOKEN_WHOLE))
		return true;
	if (!filter_is_glob(test) &&
	    !(filter_is_equality(test) && begins_as_printed(traits, tokens->word->str)))
		return refuse_for_whole(tokens, traits, test, error);

	g_autofree char *stray =
		filter_is_glob(test) ? NULL : find_unprinted_word(traits, tokens->word->str);
	if (stray)
		return tokens_refuse(
			tokens, tokens->start, error,
			"this field never shows %.60s; write the value as it is printed, "
			"or name a part%s%s",
			stray, traits->some_part ? ", such as " : "", traits->some_part ?: "");
	filter_operand_set_text(&test->operand, tokens->word->str, tokens->word->len);
	*is_taken = true;
	return true;
}
