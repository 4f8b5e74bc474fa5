/*
 * A bare word after an operator can be an enumerator, an errno, an address, another field or a
 * string, and a comparison of the wrong kind would quietly never hold. So the operand is read
 * according to what the field can be, and the rest is refused. Words become numbers or bytes here,
 * which the kernel can compare.
 *
 *   operand    = VALUE | flags | "(" flags ")" | VARIANT "(" PARTS ")" | [ VARIANT ] "{" PARTS "}"
 *   flags      = VALUE { "|" VALUE }
 */
#include "fs/filter/operand.h"

#include "fs/event/address_text.h"
#include "fs/event/errno_names.h"
#include "fs/event/hex_text.h"
#include "fs/filter/printed_words.h"
#include "resolver/common/nearest.h"

/* Evaluation recurses, so the tree's size is bounded whatever the limit on a setting is. */
#define MOST_TESTS 256
#define NAMES_SHOWN 12

typedef int name_comparer(const char *one, const char *other);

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

static void set_text(struct filter_operand *operand, const char *text, size_t length)
{
	*operand = (struct filter_operand){
		.kind = OPERAND_TEXT, .text = g_memdup2(text, length + 1), .length = length};
}

static bool is_glob(const struct filter *test)
{
	return test_takes_glob(test->kind);
}

static bool is_equality(const struct filter *test)
{
	return test->kind == TEST_EQUAL || test->kind == TEST_UNEQUAL;
}

static const char *without_minus(const char *word)
{
	return word + (*word == '-');
}

static const struct enumerator *find_named(const GPtrArray *enumerators, const char *name,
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

/* By the shown name as typed, or else by any that differs at most in its case. */
static const struct enumerator *find_enumerator(const struct traits *traits, const char *name,
						bool is_loose)
{
	const struct enumerator *shown = find_named(traits->enumerators, name, strcmp);

	if (shown || !is_loose)
		return shown;
	return find_named(traits->constants, name, strcmp)
		       ?: find_named(traits->enumerators, name, g_ascii_strcasecmp)
		       ?: find_named(traits->constants, name, g_ascii_strcasecmp);
}

/* `flags & O_RDONLY` asks what the name says, although its value has no bits. */
static uint64_t mask_in_test(const struct enumerator *flag, enum test_kind kind)
{
	return kind == TEST_BITS && (flag->mask || !flag->value) ? enumerator_bits(flag) : 0;
}

static bool take_enumerator(const struct traits *traits, const char *word, bool is_loose,
			    struct filter *test)
{
	const struct enumerator *whole = find_enumerator(traits, word, is_loose);
	const struct enumerator *found =
		whole ?: find_enumerator(traits, without_minus(word), is_loose);

	if (!found)
		return false;
	if (whole && is_equality(test) && !traits_have_style(traits, STYLE_FLAGS) &&
	    has_other_value(traits->enumerators, whole)) {
		set_text(&test->operand, whole->name, strlen(whole->name));
		return true;
	}

	__int128 value =
		traits->can_be_negative ? (__int128)found->value : (__int128)(uint64_t)found->value;
	filter_operand_set_number(&test->operand, whole ? value : -value);
	test->operand.mask = whole ? mask_in_test(whole, test->kind) : 0;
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

static bool take_field(const struct filter_parser *parser, struct filter *test)
{
	if (parser->tokens.kind != TOKEN_WORD || is_glob(test) ||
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

static bool refuse_word(const struct tokens *tokens, const struct traits *traits, const char *word,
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

static bool refuse_missing(const struct tokens *tokens, GError **error)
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
		return refuse_word(tokens, traits, tokens->word->str, error);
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

static bool parse_value(struct filter_parser *parser, const struct traits *traits,
			struct filter *test, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	struct filter_operand *operand = &test->operand;
	bool is_open = !traits->can_be_text && !traits->can_be_number; /* `?` at every site */
	bool is_number = !is_glob(test) && wants_number(tokens, traits);

	if (is_number && !tokens_join_minus(tokens, error))
		return false;
	if (tokens->kind < TOKEN_WORD)
		return refuse_missing(tokens, error);

	const char *word = tokens->word->str;
	if (tokens->kind == TOKEN_NUMBER && !is_glob(test) && (traits->can_be_number || is_open))
		return parse_number(tokens, traits, test, error);
	if (!is_glob(test) && traits->can_be_number &&
	    (take_enumerator(traits, word, false, test) || take_keyword(word, operand)))
		return true;
	if (take_field(parser, test))
		return true;
	if (tokens->kind == TOKEN_NUMBER && !is_glob(test))
		return tokens_refuse(tokens, tokens->start, error,
				     "this field is a string; put the value in double quotes");
	if ((is_number || (is_open && !is_glob(test))) && take_errno(word, operand))
		return true;
	if (is_number && take_enumerator(traits, word, true, test))
		return true;
	if (is_number && (*word == '-' ? g_ascii_toupper(word[1]) == 'E'
				       : *word == 'E' && !traits->enumerators->len))
		return refuse_errno(tokens, error);
	if (!traits->can_be_text && !traits->can_be_symbol && !is_open &&
	    !(is_glob(test) && has_names(traits)))
		return refuse_word(tokens, traits, word, error);
	if (traits_have_style(traits, STYLE_NAME) && tokens->kind == TOKEN_WORD && !is_glob(test) &&
	    !can_be_go_type(word))
		return tokens_refuse(
			tokens, tokens->start, error,
			"%.60s is not a value of this field; give nil, or a type as it is "
			"printed, such as *fs.PathError",
			word);
	set_text(operand, word, tokens->word->len);
	return true;
}

/* `sig == SIGINT|SIGTERM` would mean a third signal, so an enum has flags only after `&`. */
static bool has_flags(const struct tokens *tokens, const struct traits *traits,
		      const struct filter *test)
{
	const char *word = tokens->word->str;

	if (is_glob(test) || !(traits_have_style(traits, STYLE_FLAGS) || traits->constants->len ||
			       (traits->enumerators->len && test->kind == TEST_BITS)))
		return false;
	if (tokens->kind == TOKEN_STRING && !find_enumerator(traits, word, false) &&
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
	const struct enumerator *flag = find_enumerator(traits, word, true);
	bool is_hex = g_ascii_strncasecmp(word, "0x", 2) == 0;
	uint64_t bits = flag ? (uint64_t)flag->value : 0;
	struct filter *first = test;

	while (first->left)
		first = first->left;
	if (!flag && !g_ascii_string_to_unsigned(word + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0,
						 UINT64_MAX, &bits, NULL))
		return *word ? refuse_word(&parser->tokens, traits, word, error)
			     : refuse_missing(&parser->tokens, error);
	if (!flag || !mask_in_test(flag, first->kind)) {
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
		return refuse_missing(&parser->tokens, error);
	for (char **word = words; *word; word++)
		if (!add_flag(parser, traits, g_strstrip(*word), test, error))
			return false;
	return true;
}

static bool parse_flags(struct filter_parser *parser, const struct traits *traits,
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
		set_text(operand, recorded->str, recorded->len);
	return recorded;
}

static bool parse_address(struct filter_parser *parser, const struct traits *traits,
			  struct filter *test, GError **error)
{
	const struct tokens *tokens = &parser->tokens;
	bool is_socket = traits_have_style(traits, STYLE_SOCKADDR);

	if (tokens->kind < TOKEN_WORD)
		return refuse_missing(tokens, error);
	if (is_glob(test)) {
		set_text(&test->operand, tokens->word->str, tokens->word->len);
		return true;
	}
	if (!is_equality(test))
		return tokens_refuse(tokens, tokens->start, error,
				     "an address has no order or bits; use == or != with a network "
				     "such as 10.0.0.0/8");
	if (take_ip(tokens, &test->operand))
		return traits->can_be_text || IN6_IS_ADDR_V4MAPPED(&test->operand.prefix.address) ||
		       tokens_refuse(tokens, tokens->start, error,
				     "this field has 4 bytes and is never an IPv6 address; name "
				     "one of 16");
	return take_field(parser, test) || (is_socket && take_sockaddr(tokens, &test->operand)) ||
	       tokens_refuse(
		       tokens, tokens->start, error,
		       "%.60s is no address; write one such as 127.0.0.1, ::1 or 10.0.0.0/8%s",
		       tokens->word->str,
		       is_socket ? ", 127.0.0.1:80, [::1]:80, \"/run/socket\" or AF_NETLINK"
				 : ", without a port");
}

static bool parse_bytes(struct filter_parser *parser, struct filter *test, GError **error)
{
	const struct tokens *tokens = &parser->tokens;
	GString *word = tokens->word;

	if (tokens->kind < TOKEN_WORD)
		return refuse_missing(tokens, error);
	if (take_field(parser, test))
		return true;
	if (is_glob(test)) {
		set_text(&test->operand, g_string_ascii_down(word)->str, word->len);
		return true;
	}

	g_autoptr(GString) bytes = hex_bytes_parse((struct text){word->str, word->len});
	if (!bytes)
		return tokens_refuse(tokens, tokens->start, error,
				     "this field is in hex; give two digits for each byte, as in "
				     "\"de ad be ef\", or record it with :string in args");
	set_text(&test->operand, bytes->str, bytes->len);
	return true;
}

/* What is recorded of an address means nothing beside anything but another of its form. */
static bool check_other_field(const struct filter_parser *parser, const struct traits *traits,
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

static bool take_variant(const struct traits *traits, const char *name, name_comparer *compare,
			 struct filter *test)
{
	const struct enumerator *variant = find_named(traits->variants, name, compare);

	if (!variant)
		return false;
	set_text(&test->operand, variant->name, strlen(variant->name));
	test->operand.is_variant = true;
	return true;
}

/* Beside a part that is a string, a word in quotes is a string too. */
static bool take_name(const struct filter_parser *parser, const struct traits *traits,
		      struct filter *test)
{
	const char *word = parser->tokens.word->str;

	if (!is_equality(test) || (parser->tokens.kind != TOKEN_WORD && traits->can_be_text))
		return false;
	return take_variant(traits, word, strcmp, test) ||
	       (!find_enumerator(traits, word, false) &&
		(take_field(parser, test) || take_variant(traits, word, g_ascii_strcasecmp, test)));
}

/* Whether the field can be printed so, as far as its first bracket. */
static bool begins_as_printed(const struct traits *traits, const char *text)
{
	size_t length = strcspn(text, "({");
	g_autofree char *name = g_strndup(text, length);

	return text[length] &&
	       (length ? find_named(traits->variants, name, strcmp) != NULL : traits->can_be_list);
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
	if (!is_equality(test))
		return tokens_refuse(tokens, tokens->start, error,
				     "this field has no order or bits; give == or !=%s",
				     remedy->str);
	return tokens_refuse(tokens, tokens->start, error,
			     "%.60s is not a value of this field; give%s", tokens->word->str,
			     remedy->str);
}

/* Leaves the operand untaken if it is one for a part that is shown in the field's place. */
static bool parse_whole(struct filter_parser *parser, const struct traits *traits,
			struct filter *test, bool *is_taken, GError **error)
{
	struct tokens *tokens = &parser->tokens;
	bool can_be_part = traits->can_be_text || traits->can_be_number;

	if (!tokens_join_parts(tokens, error))
		return false;
	if (tokens->kind < TOKEN_WORD)
		return can_be_part || refuse_missing(tokens, error);
	*is_taken = take_name(parser, traits, test);
	if (*is_taken || (can_be_part && tokens->kind != TOKEN_WHOLE))
		return true;
	if (!is_glob(test) && !(is_equality(test) && begins_as_printed(traits, tokens->word->str)))
		return refuse_for_whole(tokens, traits, test, error);

	g_autofree char *stray =
		is_glob(test) ? NULL : find_unprinted_word(traits, tokens->word->str);
	if (stray)
		return tokens_refuse(
			tokens, tokens->start, error,
			"this field never shows %.60s; write the value as it is printed, "
			"or name a part%s%s",
			stray, traits->some_part ? ", such as " : "", traits->some_part ?: "");
	set_text(&test->operand, tokens->word->str, tokens->word->len);
	*is_taken = true;
	return true;
}

bool filter_operand_parse(struct filter_parser *parser, const struct traits *traits,
			  struct filter *test, GError **error)
{
	if (traits_have_style(traits, STYLE_BYTES))
		return parse_bytes(parser, test, error);
	bool is_taken = false;

	if (traits->is_whole && !parse_whole(parser, traits, test, &is_taken, error))
		return false;
	if (is_taken)
		return true;
	if (has_flags(&parser->tokens, traits, test))
		return parse_flags(parser, traits, test, error);
	if (!(traits_are_of_address(traits) ? parse_address : parse_value)(parser, traits, test,
									   error))
		return false;
	return test->operand.kind != OPERAND_FIELD ||
	       check_other_field(parser, traits, test, error);
}
