/* Splits a filter's text into tokens, and reads its numbers and their units. */
#include "fs/filter/filter_token.h"

#define MOST_DIGITS 24

/* Longer spellings come before their prefixes. */
static const struct {
	const char *spelling;
	enum test_kind test;
} operators[] = {
	{"&&", TEST_AND},     {"||", TEST_OR},	     {"==", TEST_EQUAL},    {"!=", TEST_UNEQUAL},
	{"<=", TEST_AT_MOST}, {">=", TEST_AT_LEAST}, {"!~", TEST_MISMATCH}, {"<", TEST_LESS},
	{">", TEST_GREATER},  {"&", TEST_BITS},	     {"~", TEST_MATCH},	    {"!", TEST_NOT},
};

static const struct {
	const char *spelling;
	uint32_t nanoseconds;
} units[] = {{"", 1}, {"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}};

bool tokens_refuse(const struct tokens *tokens, const char *at, GError **error, const char *format,
		   ...)
{
	va_list arguments;
	const char *line_start = tokens->text;
	int line = 1;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	for (const char *scan = tokens->text; scan < at; scan++) {
		if (*scan == '\n') {
			line++;
			line_start = scan + 1;
		}
	}
	if (line > 1)
		return refuse(error, EINVAL, "at line %d, column %td: %s", line,
			      at - line_start + 1, message);
	return refuse(error, EINVAL, "at column %td: %s", at - line_start + 1, message);
}

static bool read_escape(struct tokens *tokens, GError **error)
{
	static const char letters[] = "nrt\\\"'", meanings[] = "\n\r\t\\\"'";
	const char *at = tokens->end;
	const char *letter = at[1] ? strchr(letters, at[1]) : NULL;

	if (letter) {
		g_string_append_c(tokens->word, meanings[letter - letters]);
		tokens->end += 2;
	} else if (at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
		g_string_append_c(tokens->word,
				  g_ascii_xdigit_value(at[2]) << 4 | g_ascii_xdigit_value(at[3]));
		tokens->end += 4;
	} else {
		return tokens_refuse(tokens, at, error,
				     "unknown escape; use \\\\, \\\", \\n, \\r, \\t or \\xHH");
	}
	return true;
}

static bool read_string(struct tokens *tokens, GError **error)
{
	char quote = *tokens->end++;

	tokens->kind = TOKEN_STRING;
	while (*tokens->end != quote) {
		if (!*tokens->end || *tokens->end == '\n')
			return tokens_refuse(tokens, tokens->start, error,
					     "this string has no end; close it with %c", quote);
		if (*tokens->end != '\\')
			g_string_append_c(tokens->word, *tokens->end++);
		else if (!read_escape(tokens, error))
			return false;
	}
	tokens->end++;
	return true;
}

static size_t word_length(const char *text)
{
	const char *end = text + (*text == '-' || *text == '+');

	for (;;) {
		if (g_ascii_isalnum(*end) || (*end && strchr("_.$%@[]:*?/", *end)))
			end++;
		else if (*end == '+' && g_ascii_isdigit(end[1])) /* as in SIGRTMIN+1 */
			end += 2;
		else if (*end == '+' && end > text && g_ascii_isalpha(end[-1])) /* as in R+ */
			return end + 1 - text;
		else if (*end == '-')
			end += end[1] == '>' ? 2 : 1;
		else
			return end - text;
	}
}

static void read_word(struct tokens *tokens)
{
	static const char *const keywords[] = {
		[TEST_AND] = "and", [TEST_OR] = "or", [TEST_NOT] = "not"};
	const char *first = tokens->start + (*tokens->start == '-' || *tokens->start == '+');

	tokens->end += word_length(tokens->start);
	g_string_append_len(tokens->word, tokens->start, tokens->end - tokens->start);
	tokens->kind = g_ascii_isdigit(first[*first == '.']) ? TOKEN_NUMBER : TOKEN_WORD;
	for (enum test_kind test = 0; test < G_N_ELEMENTS(keywords); test++) {
		if (g_ascii_strcasecmp(tokens->word->str, keywords[test]) == 0) {
			tokens->kind = TOKEN_OPERATOR;
			tokens->test = test;
		}
	}
}

bool tokens_advance(struct tokens *tokens, GError **error)
{
	const char *after_last = tokens->end;

	tokens->starts_line = false;
	for (; g_ascii_isspace(*tokens->end); tokens->end++)
		tokens->starts_line |= *tokens->end == '\n';
	tokens->start = tokens->end;
	g_string_truncate(tokens->word, 0);

	char first = *tokens->start;
	if (!first) {
		tokens->kind = TOKEN_END;
		tokens->start = after_last;
		return true;
	}
	if (first == '(' || first == ')') {
		tokens->kind = first == '(' ? TOKEN_OPEN : TOKEN_CLOSE;
		tokens->end++;
		return true;
	}
	if (first == '"' || first == '\'')
		return read_string(tokens, error);
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
		if (g_str_has_prefix(tokens->start, operators[i].spelling)) {
			tokens->kind = TOKEN_OPERATOR;
			tokens->test = operators[i].test;
			tokens->end += strlen(operators[i].spelling);
			return true;
		}
	}
	if (first == '|' || first == '{') {
		tokens->kind = first == '|' ? TOKEN_BAR : TOKEN_BRACE;
		tokens->end++;
		return true;
	}
	if (first == '=')
		return tokens_refuse(tokens, tokens->start, error, "= is no operator; write ==");
	if (!word_length(tokens->start))
		return tokens_refuse(tokens, tokens->start, error,
				     "unexpected character; text goes in plain double quotes");
	read_word(tokens);
	return true;
}

bool tokens_bar_follows(const struct tokens *tokens)
{
	const char *next = tokens->end;

	while (g_ascii_isspace(*next))
		next++;
	return next[0] == '|' && next[1] != '|';
}

bool tokens_join_minus(struct tokens *tokens, GError **error)
{
	const char *start = tokens->start;

	if (tokens->kind != TOKEN_WORD || strcmp(tokens->word->str, "-") != 0)
		return true;
	if (!tokens_advance(tokens, error))
		return false;
	g_string_prepend_c(tokens->word, '-');
	tokens->start = start;
	return true;
}

/* Returns what follows the brackets that open at `text`, or NULL if they do not close. */
static const char *append_brackets(GString *word, const char *text)
{
	bool in_string = false;
	unsigned depth = 0;

	for (; *text && *text != '\n'; text++) {
		if (in_string || !g_ascii_isspace(*text))
			g_string_append_c(word, *text);
		if (in_string && *text == '\\' && text[1])
			g_string_append_c(word, *++text);
		else if (*text == '"')
			in_string = !in_string;
		else if (!in_string && strchr("({", *text))
			depth++;
		else if (!in_string && strchr(")}", *text) && --depth == 0)
			return text + 1;
	}
	return NULL;
}

bool tokens_join_parts(struct tokens *tokens, GError **error)
{
	const char *open = tokens->kind == TOKEN_WORD ? tokens->end + strspn(tokens->end, " \t")
						      : tokens->start;

	if (*open != '{' && (*open != '(' || tokens->kind != TOKEN_WORD))
		return true;

	const char *end = append_brackets(tokens->word, open);
	if (!end)
		return tokens_refuse(tokens, open, error, "this %c is not closed; add a %c", *open,
				     *open == '(' ? ')' : '}');
	if (g_str_has_prefix(end, "...")) {
		g_string_append(tokens->word, "...");
		end += strlen("...");
	}
	tokens->kind = TOKEN_WHOLE;
	tokens->end = end;
	return true;
}

/* Returns what follows the digits. The number is `*digits` divided by `*divisor`. */
static const char *read_digits(const char *text, __int128 *digits, __int128 *divisor)
{
	bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0 && g_ascii_isxdigit(text[2]);
	bool in_fraction = false;
	int count = 0;

	*digits = 0;
	*divisor = 1;
	for (text += is_hex ? 2 : 0; count < MOST_DIGITS; text++, count++) {
		int digit = is_hex ? g_ascii_xdigit_value(*text) : g_ascii_digit_value(*text);

		if (*text == '.' && !is_hex && !in_fraction) {
			in_fraction = true;
		} else if (digit >= 0) {
			*digits = *digits * (is_hex ? 16 : 10) + digit;
			*divisor *= in_fraction ? 10 : 1;
		} else {
			break;
		}
	}
	return text;
}

bool tokens_number(const struct tokens *tokens, struct filter_operand *number, GError **error)
{
	const char *text = tokens->word->str;
	__int128 digits, divisor;
	const char *unit = read_digits(text + (*text == '-' || *text == '+'), &digits, &divisor);

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (g_ascii_strcasecmp(unit, units[i].spelling) != 0)
			continue;
		digits *= units[i].nanoseconds;
		if (digits / divisor > UINT64_MAX)
			break;
		digits = *text == '-' ? -digits : digits;
		number->kind = OPERAND_NUMBER;
		number->integer = digits / divisor;
		number->is_whole = digits % divisor == 0;
		number->real = (double)digits / (double)divisor;
		return true;
	}
	return tokens_refuse(tokens, tokens->start, error,
			     "%.40s is no 64-bit number; write decimal or 0x digits, perhaps with "
			     "ns, us, ms or s right after them",
			     text);
}
