/*
 * A bare word after an operator can be an enumerator, an errno, an address, another field or a
 * string, and a comparison of the wrong kind would quietly never hold. So the operand is read
 * according to what the field can be, and the rest is refused. Words become numbers or bytes here,
 * which the kernel can compare.
 */
#include "fs/filter/operand.h"

#include "fs/event/address_text.h"
#include "fs/event/errno_names.h"
#include "resolver/common/nearest.h"

/* Evaluation recurses, so the tree's size is bounded whatever the limit on a setting is. */
#define MOST_TESTS 256

bool filter_parser_count(struct filter_parser *parser, GError **error)
{
	return ++parser->tests <= MOST_TESTS ||
	       refuse(error, E2BIG, "a filter has at most %d terms; use fewer, or a glob",
		      MOST_TESTS);
}

void filter_operand_set_number(struct filter_operand *operand, __int128 number)
{
	*operand = (struct filter_operand){.kind = OPERAND_NUMBER,
					   .integer = number,
					   .real = (double)number,
					   .is_whole = true};
}

void filter_operand_set_text(struct filter_operand *operand, const char *text, size_t length)
{
	*operand = (struct filter_operand){
		.kind = OPERAND_TEXT, .text = g_memdup2(text, length + 1), .length = length};
}

bool filter_is_glob(const struct filter *test)
{
	return test_takes_glob(test->kind);
}

bool filter_is_equality(const struct filter *test)
{
	return test->kind == TEST_EQUAL || test->kind == TEST_UNEQUAL;
}

static const char *without_minus(const char *word)
{
	return word + (*word == '-');
}

const struct enumerator *enumerator_among(const GPtrArray *enumerators, const char *name,
					  name_comparer *compare)
{
	for (unsigned i = 0; i < enumerators->len; i++)
		if (compare(((const struct enumerator *)enumerators->pdata[i])->name, name) == 0)
			return enumerators->pdata[i];
	return NULL;
}

/* A system call has another number in a 32-bit task. */
static bool has_other_value(const GPtrArray *enumerators, const struct enumerator *first)
{
	for (unsigned i = 0; i < enumerators->len; i++) {
		const struct enumerator *other = enumerators->pdata[i];

		if (other->value != first->value && strcmp(other->name, first->name) == 0)
			return true;
	}
	return false;
}

const struct enumerator *traits_find_enumerator(const struct traits *traits, const char *name,
						bool is_loose)
{
	const struct enumerator *shown = enumerator_among(traits->enumerators, name, strcmp);

	if (shown || !is_loose)
		return shown;
	return enumerator_among(traits->constants, name, strcmp)
		       ?: enumerator_among(traits->enumerators, name, g_ascii_strcasecmp)
		       ?: enumerator_among(traits->constants, name, g_ascii_strcasecmp);
}

uint64_t flag_mask_in_test(const struct enumerator *flag, enum test_kind kind)
{
	return kind == TEST_BITS && (flag->mask || !flag->value) ? enumerator_bits(flag) : 0;
}

static bool take_enumerator(const struct traits *traits, const char *word, bool is_loose,
			    struct filter *test)
{
	const struct enumerator *whole = traits_find_enumerator(traits, word, is_loose);
	const struct enumerator *found =
		whole ?: traits_find_enumerator(traits, without_minus(word), is_loose);

	if (!found)
		return false;
	if (whole && filter_is_equality(test) && !traits_have_style(traits, STYLE_FLAGS) &&
	    has_other_value(traits->enumerators, whole)) {
		filter_operand_set_text(&test->operand, whole->name, strlen(whole->name));
		return true;
	}

	__int128 value =
		traits->can_be_negative ? (__int128)found->value : (__int128)(uint64_t)found->value;
	filter_operand_set_number(&test->operand, whole ? value : -value);
	test->operand.mask = whole ? flag_mask_in_test(whole, test->kind) : 0;
	return true;
}

static bool take_keyword(const char *word, struct filter_operand *operand)
{
	filter_operand_set_number(operand, g_ascii_strcasecmp(word, "true") == 0);
	return operand->integer || g_ascii_strcasecmp(word, "false") == 0 ||
	       g_ascii_strcasecmp(word, "null") == 0;
}

static bool take_errno(const char *word, struct filter_operand *operand)
{
	int number = errno_named(without_minus(word));

	filter_operand_set_number(operand, *word == '-' ? -number : number);
	return number;
}

bool operand_take_field(const struct filter_parser *parser, struct filter *test)
{
	if (parser->tokens.kind != TOKEN_WORD || filter_is_glob(test) ||
	    !selector_find(parser->plan, parser->tokens.word->str, &test->operand.field, NULL))
		return false;
	test->operand.kind = OPERAND_FIELD;
	return true;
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

static char *suggest_names(const GPtrArray *enumerators, const char *word)
{
	struct nearest nearest;

	nearest_begin(&nearest, word);
	for (unsigned i = 0; enumerators->len > NAMES_SHOWN && i < enumerators->len; i++)
		nearest_offer(&nearest, ((const struct enumerator *)enumerators->pdata[i])->name);

	g_autofree char *near = nearest_end(&nearest);
	if (near)
		return g_strconcat(" or one of the nearest names: ", near, NULL);

	GString *names = g_string_new(enumerators->len ? " or one of" : "");
	for (unsigned i = 0; i < MIN(enumerators->len, NAMES_SHOWN); i++)
		g_string_append_printf(names, " %s",
				       ((const struct enumerator *)enumerators->pdata[i])->name);
	return g_string_free(g_string_append(names, enumerators->len > NAMES_SHOWN ? " ..." : ""),
			     FALSE);
}

/* The type under which a field could have such a value. */
static const char *suggest_type(const struct traits *traits, const char *word)
{
	static const struct {
		const char *prefix, *type;
	} types[] = {{"SIG", "signal"},
		     {"O_", "flags(O_)"},
		     {"PROT_", "flags(PROT_)"},
		     {"MAP_", "flags(MAP_)"},
		     {"CLONE_", "flags(CLONE_)"}};
	struct ip_prefix prefix;

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_str_has_prefix(word, types[i].prefix))
			return types[i].type;
	if (ip_prefix_parse(word, &prefix))
		return "ip";
	return traits->is_of_tracepoint && g_ascii_isupper(*word) ? "name" : "string";
}

bool operand_refuse_word(const struct tokens *tokens, const struct traits *traits, const char *word,
			 GError **error)
{
	const GPtrArray *known = traits->enumerators->len ? traits->enumerators : traits->constants;
	g_autofree char *names = suggest_names(known, word);

	return tokens_refuse(tokens, tokens->start, error,
			     "%s is not a value of this field; give a number%s, or record the "
			     "field with :%s in args",
			     word, names,
			     traits->enumerators->len ? "string" : suggest_type(traits, word));
}

bool operand_refuse_missing(const struct tokens *tokens, GError **error)
{
	return tokens_refuse(tokens, tokens->start, error,
			     "a value is missing; give a number, a name or a \"string\"");
}

/* Where the field is a number at some sites and text at others, only a bare -NAME is a number. */
static bool wants_number(const struct tokens *tokens, const struct traits *traits)
{
	return traits->can_be_number && ((!traits->can_be_text && !traits->can_be_symbol) ||
					 (tokens->kind == TOKEN_WORD && *tokens->start == '-'));
}

static bool has_names(const struct traits *traits)
{
	return traits->enumerators->len || traits_have_style(traits, STYLE_ERRNO);
}

static bool parse_number(const struct tokens *tokens, const struct traits *traits,
			 struct filter *test, GError **error)
{
	struct filter_operand *operand = &test->operand;
	struct ip_prefix prefix;

	if (ip_prefix_parse(tokens->word->str, &prefix))
		return operand_refuse_word(tokens, traits, tokens->word->str, error);
	if (!tokens_number(tokens, operand, error))
		return false;
	if (traits_have_style(traits, STYLE_ERRNO) && operand->integer >= (uint64_t)-MOST_ERRNO)
		filter_operand_set_number(operand, (int64_t)operand->integer);
	return true;
}

/* A Go type's name has its package or some punctuation, unless the language declares it. */
static bool can_be_go_type(const char *word)
{
	static const char *const declared[] = {
		"bool",	   "string",  "int",	 "int8",      "int16",	    "int32",
		"int64",   "uint",    "uint8",	 "uint16",    "uint32",	    "uint64",
		"uintptr", "float32", "float64", "complex64", "complex128", NULL};

	return word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")] ||
	       g_strv_contains(declared, word);
}

bool operand_parse_value(struct filter_parser *parser, const struct traits *traits,
			 struct filter *test, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	struct filter_operand *operand = &test->operand;
	bool is_open = !traits->can_be_text && !traits->can_be_number; /* `?` at every site */
	bool is_number = !filter_is_glob(test) && wants_number(tokens, traits);

	if (is_number && !tokens_join_minus(tokens, error))
		return false;
	if (tokens->kind < TOKEN_WORD)
		return operand_refuse_missing(tokens, error);

	const char *word = tokens->word->str;
	if (tokens->kind == TOKEN_NUMBER && !filter_is_glob(test) &&
	    (traits->can_be_number || is_open))
		return parse_number(tokens, traits, test, error);
	if (!filter_is_glob(test) && traits->can_be_number &&
	    (take_enumerator(traits, word, false, test) || take_keyword(word, operand)))
		return true;
	if (operand_take_field(parser, test))
		return true;
	if (tokens->kind == TOKEN_NUMBER && !filter_is_glob(test))
		return tokens_refuse(tokens, tokens->start, error,
				     "this field is a string; put the value in double quotes");
	if ((is_number || (is_open && !filter_is_glob(test))) && take_errno(word, operand))
		return true;
	if (is_number && take_enumerator(traits, word, true, test))
		return true;
	if (is_number && (*word == '-' ? g_ascii_toupper(word[1]) == 'E'
				       : *word == 'E' && !traits->enumerators->len))
		return refuse_errno(tokens, error);
	if (!traits->can_be_text && !traits->can_be_symbol && !is_open &&
	    !(filter_is_glob(test) && has_names(traits)))
		return operand_refuse_word(tokens, traits, word, error);
	if (traits_have_style(traits, STYLE_NAME) && tokens->kind == TOKEN_WORD &&
	    !filter_is_glob(test) && !can_be_go_type(word))
		return tokens_refuse(
			tokens, tokens->start, error,
			"%.60s is not a value of this field; give nil, or a type as it is "
			"printed, such as *fs.PathError",
			word);
	filter_operand_set_text(operand, word, tokens->word->len);
	return true;
}
