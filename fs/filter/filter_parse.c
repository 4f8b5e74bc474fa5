/*
 * A bare word after an operator can be an enumerator, an errno, another field or a string, and a
 * comparison of the wrong kind would quietly never hold. So this recursive descent looks up what
 * the field can be at each site of the plan, reads the operand accordingly, and refuses the rest.
 *
 *   filter     = any { NEWLINE any }         all lines must hold
 *   any        = all { "||" all }
 *   all        = single { "&&" single }
 *   single     = "!" single | "(" any ")" | FIELD [ OPERATOR operand ]
 */
#include "fs/filter/filter_parse.h"

#include "fs/filter/errno_names.h"
#include "fs/filter/filter_token.h"

/* Evaluation recurses, so the tree's size is bounded whatever the limit on a setting is. */
#define MOST_TESTS 256
#define NAMES_SHOWN 12

struct filter_parser {
	struct tokens tokens;
	const struct plan *plan;
	int tests;
};

/* What a field can be, over all the sites that have it. */
struct traits {
	bool can_be_text;
	bool can_be_number;
	bool can_be_negative;
	bool can_be_symbol;
	bool is_array;
	GPtrArray *enumerators;
};

static struct filter *parse_any(struct filter_parser *parser, GError **error);

static struct filter *filter_new(enum test_kind kind, struct filter *left, struct filter *right)
{
	struct filter *filter = g_new0(struct filter, 1);

	*filter = (struct filter){.kind = kind, .left = left, .right = right};
	return filter;
}

static void add_traits(struct traits *traits, const struct field *field)
{
	if (field->kind == FIELD_UNKNOWN)
		return;
	traits->can_be_text |= field->kind == FIELD_STRING;
	traits->can_be_number |= field->number != NULL;
	traits->is_array |= field->kind != FIELD_STRING && !field->number;
	traits->can_be_symbol |= field->kind == FIELD_SYMBOL;
	traits->can_be_negative |=
		field->kind == FIELD_SIGNED || field->kind == FIELD_FLOAT || field->is_signed;
	for (unsigned i = 0; field->enumerators && i < field->enumerators->len; i++)
		g_ptr_array_add(traits->enumerators,
				&g_array_index(field->enumerators, struct enumerator, i));
}

static void add_traits_in(struct traits *traits, const struct plan *plan, uint64_t key)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++) {
			const struct field *field = site->fields->pdata[j];

			if (field_key(field->name) == key)
				add_traits(traits, field);
		}
	}
}

static struct traits traits_of(const struct plan *plan, const struct selector *selector,
			       GPtrArray *enumerators)
{
	struct traits traits = {.enumerators = enumerators};

	if (selector->builtin != BUILTIN_NONE) {
		traits.can_be_text = selector_is_built_in_text(selector);
		traits.can_be_number = !traits.can_be_text;
		return traits;
	}
	for (; plan; plan = plan->start)
		add_traits_in(&traits, plan, selector->key);
	return traits;
}

static void set_number(struct filter_operand *operand, __int128 number)
{
	*operand = (struct filter_operand){.kind = OPERAND_NUMBER,
					   .integer = number,
					   .real = (double)number,
					   .is_whole = true};
}

static void set_text(struct filter_operand *operand, const GString *text)
{
	*operand = (struct filter_operand){.kind = OPERAND_TEXT,
					   .text = g_memdup2(text->str, text->len + 1),
					   .length = text->len};
}

static const char *without_minus(const char *word)
{
	return word + (*word == '-');
}

static bool find_enumerator(const struct traits *traits, const char *word,
			    struct filter_operand *operand)
{
	for (unsigned i = 0; i < traits->enumerators->len; i++) {
		const struct enumerator *enumerator = traits->enumerators->pdata[i];
		__int128 value = traits->can_be_negative ? (__int128)enumerator->value
							 : (__int128)(uint64_t)enumerator->value;

		if (strcmp(enumerator->name, without_minus(word)) == 0) {
			set_number(operand, *word == '-' ? -value : value);
			return true;
		}
	}
	return false;
}

static bool find_constant(const struct traits *traits, const char *word,
			  struct filter_operand *operand)
{
	if (find_enumerator(traits, word, operand))
		return true;
	set_number(operand, g_ascii_strcasecmp(word, "true") == 0);
	return operand->integer || g_ascii_strcasecmp(word, "false") == 0 ||
	       g_ascii_strcasecmp(word, "null") == 0;
}

static bool find_errno(const char *word, struct filter_operand *operand)
{
	int number = errno_named(without_minus(word));

	set_number(operand, *word == '-' ? -number : number);
	return number;
}

static bool refuse_errno(const struct tokens *tokens, GError **error)
{
	const char *name = without_minus(tokens->word->str);
	g_autofree char *nearest = errno_names_near(name);

	return tokens_refuse(tokens, tokens->start, error,
			     "no errno is called %.40s; give a number or %s%s", name,
			     nearest ? "one of the nearest names: " : "a name such as -ENOENT",
			     nearest ?: "");
}

static bool refuse_word(const struct filter_parser *parser, const struct traits *traits,
			GError **error)
{
	g_autoptr(GString) names = g_string_new(traits->enumerators->len ? " or one of" : "");

	for (unsigned i = 0; i < MIN(traits->enumerators->len, NAMES_SHOWN); i++) {
		const struct enumerator *enumerator = traits->enumerators->pdata[i];

		g_string_append_printf(names, " %s", enumerator->name);
	}
	return tokens_refuse(&parser->tokens, parser->tokens.start, error,
			     "%s is not a value of this field; give a number%s%s, or record the "
			     "field with :string in args",
			     parser->tokens.word->str, names->str,
			     traits->enumerators->len > NAMES_SHOWN ? " ..." : "");
}

/* Where the field is a number at some sites and text at others, only a bare -NAME is a number. */
static bool wants_number(const struct tokens *tokens, const struct traits *traits)
{
	return traits->can_be_number && ((!traits->can_be_text && !traits->can_be_symbol) ||
					 (tokens->kind == TOKEN_WORD && *tokens->start == '-'));
}

static bool parse_operand(struct filter_parser *parser, const struct traits *traits,
			  struct filter *test, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	struct filter_operand *operand = &test->operand;
	bool is_glob = test->kind == TEST_MATCH || test->kind == TEST_MISMATCH;
	bool is_open = !traits->can_be_text && !traits->can_be_number; /* `?` at every site */
	bool is_number = !is_glob && wants_number(tokens, traits);

	if (is_number && !tokens_join_minus(tokens, error))
		return false;
	if (tokens->kind < TOKEN_WORD)
		return tokens_refuse(tokens, tokens->start, error,
				     "a value is missing; give a number, a name or a \"string\"");

	const char *word = tokens->word->str;
	if (tokens->kind == TOKEN_NUMBER && !is_glob && (traits->can_be_number || is_open))
		return tokens_number(tokens, operand, error);
	if (!is_glob && traits->can_be_number && find_constant(traits, word, operand))
		return true;
	if (tokens->kind == TOKEN_WORD && !is_glob &&
	    selector_find(parser->plan, word, &operand->field, NULL)) {
		operand->kind = OPERAND_FIELD;
		return true;
	}
	if (tokens->kind == TOKEN_NUMBER && !is_glob)
		return tokens_refuse(tokens, tokens->start, error,
				     "this field is a string; put the value in double quotes");
	if ((is_number || (is_open && !is_glob)) && find_errno(word, operand))
		return true;
	if (is_number && (*word == '-' ? g_ascii_toupper(word[1]) == 'E'
				       : *word == 'E' && !traits->enumerators->len))
		return refuse_errno(tokens, error);
	if (!traits->can_be_text && !traits->can_be_symbol && !is_open &&
	    !(is_glob && traits->enumerators->len))
		return refuse_word(parser, traits, error);
	set_text(operand, tokens->word);
	return true;
}

/* Refuses the comparisons that would quietly never hold. */
static bool check_comparison(const struct filter_parser *parser, const char *at,
			     const struct traits *traits, const struct filter *test, GError **error)
{
	const struct filter_operand *operand = &test->operand;

	if (traits->is_array && !traits->can_be_number && !traits->can_be_text)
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

static struct filter *parse_comparison(struct filter_parser *parser, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	const char *at = tokens->start;
	owned(filter) test = filter_new(TEST_UNEQUAL, NULL, NULL);
	g_autoptr(GPtrArray) enumerators = g_ptr_array_new();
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

	struct traits traits = traits_of(parser->plan, &test->field, enumerators);
	if (tokens->kind == TOKEN_OPERATOR && tokens->test >= TEST_EQUAL) {
		test->kind = tokens->test;
		if (!tokens_advance(tokens, error) ||
		    !parse_operand(parser, &traits, test, error) || !tokens_advance(tokens, error))
			return NULL;
	} else if (traits.can_be_text) {
		tokens_refuse(tokens, tokens->start, error,
			      "a comparison is missing; use ==, !=, ~ or !~");
		return NULL;
	} else {
		set_number(&test->operand, 0);
	}
	return check_comparison(parser, at, &traits, test, error) ? g_steal_pointer(&test) : NULL;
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

	if (++parser->tests > MOST_TESTS) {
		refuse(error, E2BIG, "a filter has at most %d terms; use fewer, or a glob",
		       MOST_TESTS);
		return NULL;
	}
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
