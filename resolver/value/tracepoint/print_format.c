/*
 * The line is C, and libtraceevent parses only some of that. It gives up on the whole line for one
 * argument, takes a name within a sum for 0, leaves a string like a number, and reads a & (b | c)
 * as (a & b) | c. So it is given one argument at a time, with the names replaced by their values,
 * a mark in each string, and a cast around all that is in parentheses.
 */
#include "resolver/value/tracepoint/print_format.h"

#include <inttypes.h>
#include <string.h>

#define WORD_MARK '='

#define TOKENS                                                                                     \
	"(?:\"(?:[^\"\\\\]|\\\\.)*+\"\\s*)++|'(?:[^'\\\\]|\\\\.)'" /* strings, or a character */   \
	"|REC->(?<field>\\w+)"                                                                     \
	"|\\(\\s*[A-Za-z_][\\w\\s]*+\\**\\s*\\)(?=\\s*(?:[(\\w~]|-\\w))" /* a cast */              \
	"|(?<function>[A-Za-z_]\\w*+)\\s*\\("                                                      \
	"|(?<name>[A-Za-z_]\\w*)"                                                                  \
	"|~0[uU]\\b|\\w+|[^\"']"

/* One argument, while it is rewritten. */
struct rewriter {
	const char *field;
	const struct print_constants *constants;
	GString *text;
	bool is_in_entry; /* of a table */
	bool is_entry_unknown;
	bool is_foreign; /* it calls what only the kernel can run */
	char *unknown_constant;
	char *other_field;
};

const char *print_word(const char *atom)
{
	return atom && *atom == WORD_MARK ? atom + 1 : NULL;
}

bool print_number(const char *atom, uint64_t *number)
{
	char *end;

	*number = g_ascii_strtoull(atom, &end, 0);
	return end != atom && !end[strspn(end, "uUlL")];
}

static char *group(const GMatchInfo *match, const char *name)
{
	char *text = g_match_info_fetch_named(match, name);

	if (text && !*text)
		g_clear_pointer(&text, g_free);
	return text;
}

static void put_string(struct rewriter *rewriter, const char *string)
{
	GString *text = rewriter->text;

	if (rewriter->is_entry_unknown)
		g_string_append_c(text, '0');
	else if (*string == '\'')
		g_string_append_printf(text, "\"%c%c\"", WORD_MARK,
				       g_ascii_isalpha(string[1]) ? string[1] : ' ');
	else
		g_string_append_printf(text, "\"%c%s", WORD_MARK, string + 1);
}

static void put_function(struct rewriter *rewriter, const char *name)
{
	if (g_str_has_prefix(name, "__print_symbolic"))
		g_string_append(rewriter->text, "(__print_symbolic(");
	else if (g_str_has_prefix(name, "__print_flags"))
		g_string_append(rewriter->text, "(__print_flags(");
	else
		rewriter->is_foreign = true;
}

static void put_constant(struct rewriter *rewriter, const char *name)
{
	const struct print_constants *constants = rewriter->constants;
	int64_t value;

	if (constants->find && constants->find(constants->data, name, &value)) {
		g_string_append_printf(rewriter->text, value < 0 ? "(%" PRId64 ")" : "%" PRId64,
				       value);
		return;
	}
	g_string_append(rewriter->text, name);
	rewriter->is_entry_unknown = rewriter->is_in_entry;
	rewriter->unknown_constant = rewriter->unknown_constant ?: g_strdup(name);
}

static void put_other(struct rewriter *rewriter, const char *token)
{
	if (*token == '{' || *token == '}') {
		rewriter->is_in_entry = *token == '{';
		rewriter->is_entry_unknown = false;
	}
	rewriter->is_foreign |= *token == ';';
	if (strcmp(token, "(") == 0)
		token = "((long)(";
	else if (g_ascii_strcasecmp(token, "~0u") == 0) /* the library computes in 64 bits */
		token = "0xffffffff";
	g_string_append(rewriter->text, *token == ')' ? "))" : token);
}

static void put_token(struct rewriter *rewriter, const GMatchInfo *match)
{
	g_autofree char *token = g_match_info_fetch(match, 0);
	g_autofree char *field = group(match, "field");
	g_autofree char *function = group(match, "function");
	g_autofree char *name = group(match, "name");

	if (field && strcmp(field, rewriter->field) != 0 && !rewriter->other_field)
		rewriter->other_field = g_steal_pointer(&field);
	if (*token == '"' || *token == '\'')
		put_string(rewriter, token);
	else if (function)
		put_function(rewriter, function);
	else if (name)
		put_constant(rewriter, name);
	else
		put_other(rewriter, token);
}

static void parse_argument(struct print_arguments *arguments, const char *field, const char *text)
{
	g_autofree char *format =
		g_strdup_printf("name: words\nID: 1\nformat:\n"
				"\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n\n"
				"\tfield:u64 %s;\toffset:8;\tsize:8;\tsigned:0;\n\n"
				"print fmt: \"%%s\", %s\n",
				field, text);
	struct tep_event *event;
	struct tep_handle *handle = tracepoint_format_parse_whole(format, &event);

	if (!handle)
		return;
	g_ptr_array_add(arguments->handles, handle);
	if (!(event->flags & TEP_EVENT_FL_FAILED) && event->print_fmt.args)
		g_ptr_array_add(arguments->trees, event->print_fmt.args);
}

static const GRegex *tokens(void)
{
	static GRegex *regex;

	if (g_once_init_enter(&regex))
		g_once_init_leave(&regex, g_regex_new(TOKENS, G_REGEX_RAW, 0, NULL));
	return regex;
}

static void add_argument(struct print_arguments *arguments, struct rewriter rewriter,
			 const char *text)
{
	bool has_table = strstr(text, "__print_symbolic") || strstr(text, "__print_flags");
	g_autoptr(GString) rewritten = rewriter.text = g_string_new(NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(tokens(), text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL))
		put_token(&rewriter, match);
	if (!rewriter.other_field && !rewriter.is_foreign) {
		parse_argument(arguments, rewriter.field, rewritten->str);
		if (!arguments->unknown_constant)
			arguments->unknown_constant = g_steal_pointer(&rewriter.unknown_constant);
	}
	if (has_table && !arguments->other_field)
		arguments->other_field = g_steal_pointer(&rewriter.other_field);
	arguments->has_table |= has_table;
	g_free(rewriter.unknown_constant);
	g_free(rewriter.other_field);
}

/* Up to the next comma that is in no brackets and no quotes. */
static size_t argument_length(const char *text)
{
	const char *end = text;
	char quote = '\0';

	for (int depth = 0; *end && (quote || depth || *end != ','); end++) {
		if (quote && *end == '\\' && end[1])
			end++;
		else if (quote ? *end == quote : *end == '"' || *end == '\'')
			quote = quote ? '\0' : *end;
		else if (!quote)
			depth += !!strchr("({[", *end) - !!strchr(")}]", *end);
	}
	return end - text;
}

static bool mentions(const char *text, const char *field)
{
	g_autofree char *member = g_strconcat("REC->", field, NULL);

	while ((text = strstr(text, member))) {
		text += strlen(member);
		if (!g_ascii_isalnum(*text) && *text != '_')
			return true;
	}
	return false;
}

struct print_arguments *print_arguments_of(const char *format, const char *field,
					   const struct print_constants *constants)
{
	struct print_arguments *arguments = g_new0(struct print_arguments, 1);
	struct rewriter rewriter = {.field = field, .constants = constants};
	const char *rest = strstr(format, "\nprint fmt:") ?: "";

	arguments->trees = g_ptr_array_new();
	arguments->handles = g_ptr_array_new_with_free_func((GDestroyNotify)tep_free);
	for (rest += argument_length(rest); *rest;) {
		size_t length = argument_length(++rest);
		g_autofree char *text = g_strndup(rest, length);

		rest += length;
		if (strpbrk(text, "\"'") && mentions(text, field))
			add_argument(arguments, rewriter, g_strstrip(text));
	}
	return arguments;
}

void print_arguments_free(struct print_arguments *arguments)
{
	g_ptr_array_unref(arguments->trees);
	g_ptr_array_unref(arguments->handles);
	g_free(arguments->unknown_constant);
	g_free(arguments->other_field);
	g_free(arguments);
}
