/* Parses one word of `args`: [NAME=]VAR[->m|.m|[i]]...[:TYPE], or a raw fetch in place of VAR. */
#include "arch/common/operand.h"
#include "resolver/value/args.h"
#include "resolver/value/fetch.h"

#include <string.h>

#define MAX_STEPS 32
#define MAX_STACK_SLOT 2048

struct parser {
	struct item *item;
	const char *next;
	GError **error;
};

static bool expected(const struct parser *parser, const char *what)
{
	const char *text = parser->item->text;

	if (*parser->next == ',')
		return refuse(parser->error, EINVAL,
			      "args: `%s` has a comma; separate fields with spaces", text);
	return refuse(parser->error, EINVAL, "args: at character %td of `%s`, expected %s",
		      parser->next - text + 1, text, what);
}

static bool accept(struct parser *parser, const char *word)
{
	if (g_ascii_strncasecmp(parser->next, word, strlen(word)) != 0)
		return false;
	parser->next += strlen(word);
	return true;
}

static bool accept_count(struct parser *parser, unsigned low, unsigned high, unsigned *count)
{
	const char *end = parser->next;
	int64_t number;

	if (!g_ascii_isdigit(*end) || !operand_number(&end, &number) || number < low ||
	    number > high)
		return false;
	*count = number;
	parser->next = end;
	return true;
}

static bool is_name_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* With `::` inside, for a C++ or Rust global. */
static char *accept_name(struct parser *parser)
{
	const char *start = parser->next;

	for (;; parser->next++) {
		if (g_str_has_prefix(parser->next, "::") && is_name_byte(parser->next[2]))
			parser->next++;
		else if (!is_name_byte(*parser->next))
			break;
	}
	return parser->next > start ? g_strndup(start, parser->next - start) : NULL;
}

static bool add_step(struct parser *parser, struct step step)
{
	g_array_append_val(parser->item->steps, step);
	return parser->item->steps->len <= MAX_STEPS ||
	       refuse(parser->error, E2BIG, "args: `%.40s...` takes more than %d steps; shorten it",
		      parser->item->text, MAX_STEPS);
}

static bool parse_variable(struct parser *parser)
{
	parser->item->kind = ROOT_VARIABLE;
	if (g_ascii_isdigit(*parser->next) || !(parser->item->root = accept_name(parser)))
		return expected(parser, "a variable, or a raw fetch such as %di or +8(%si)");
	for (;;) {
		struct step step = {.kind = STEP_MEMBER};

		if (accept(parser, "->") || accept(parser, ".")) {
			step.member = accept_name(parser);
			if (!step.member)
				return expected(parser, "a member's name");
		} else if (accept(parser, "[")) {
			step.kind = STEP_INDEX;
			if (!operand_number(&parser->next, &step.number) || !accept(parser, "]"))
				return expected(parser, "a number and then ]");
		} else {
			return true;
		}
		if (!add_step(parser, step))
			return false;
	}
}

static bool parse_dollar(struct parser *parser)
{
	struct item *item = parser->item;
	unsigned number = 0;

	if (accept(parser, "params"))
		item->kind = ROOT_PARAMS;
	else if (accept(parser, "vars"))
		item->kind = ROOT_VARS;
	else if (accept(parser, "retval"))
		item->kind = ROOT_RETVAL;
	else if (accept(parser, "comm"))
		item->kind = ROOT_COMM;
	else if (accept(parser, "stack"))
		item->kind = accept_count(parser, 0, MAX_STACK_SLOT, &number) ? ROOT_STACK_SLOT
									      : ROOT_STACK;
	else if (accept(parser, "arg") && accept_count(parser, 1, ARGS_MAX_ARGUMENT, &number))
		item->kind = ROOT_ARGUMENT;
	else
		return expected(parser, "$params, $vars, $retval, $comm, $stack, $stackN or $argN");
	item->number = number;
	return true;
}

static bool parse_at(struct parser *parser)
{
	struct item *item = parser->item;
	size_t length = strspn(parser->next, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.");

	if (*parser->next == '+' || g_ascii_isdigit(*parser->next)) {
		item->kind = *parser->next == '+' ? ROOT_FILE_OFFSET : ROOT_ADDRESS;
		return operand_number(&parser->next, &item->number) || expected(parser, "a number");
	}
	if (!length)
		return expected(parser, "a symbol or an address");
	item->kind = ROOT_SYMBOL;
	item->root = g_strndup(parser->next, length);
	parser->next += length;
	return (*parser->next != '+' && *parser->next != '-') ||
	       operand_number(&parser->next, &item->number) || expected(parser, "an offset");
}

static bool parse_raw_root(struct parser *parser)
{
	struct item *item = parser->item;

	if (accept(parser, "$"))
		return parse_dollar(parser);
	if (accept(parser, "@"))
		return parse_at(parser);
	if (accept(parser, "\\")) {
		item->kind = ROOT_IMMEDIATE;
		return operand_number(&parser->next, &item->number) || expected(parser, "a number");
	}
	if (!accept(parser, "%"))
		return expected(parser, "%REGISTER, @SYMBOL, $NAME or \\NUMBER");

	g_autofree char *name = accept_name(parser);
	if (!name)
		return expected(parser, "a register");
	item->kind = ROOT_REGISTER;
	item->root = g_ascii_strdown(name, -1);
	return true;
}

static bool parse_raw(struct parser *parser, unsigned depth)
{
	bool is_negative = accept(parser, "-");
	struct step step = {.kind = STEP_LOAD};

	if (!is_negative && !accept(parser, "+"))
		return parse_raw_root(parser);
	if (accept(parser, "u"))
		step.kind = STEP_USER_LOAD;
	if (depth == MAX_STEPS || !g_ascii_isdigit(*parser->next) ||
	    !operand_number(&parser->next, &step.number) || !accept(parser, "("))
		return expected(parser, "an offset and then (, at most 32 deep");
	if (is_negative)
		step.number = (int64_t)(0 - (uint64_t)step.number);
	return parse_raw(parser, depth + 1) && (accept(parser, ")") || expected(parser, ")")) &&
	       add_step(parser, step);
}

static bool accept_size(struct parser *parser, unsigned *size)
{
	unsigned bits;

	if (!accept_count(parser, 8, 64, &bits) || (bits & (bits - 1)))
		return false;
	*size = bits / 8;
	return true;
}

static bool accept_number_type(struct parser *parser, struct cast *cast)
{
	if (accept(parser, "b")) {
		cast->kind = CAST_BITS;
		return accept_count(parser, 1, 64, &cast->bit_size) && accept(parser, "@") &&
		       accept_count(parser, 0, 63, &cast->bit_offset) && accept(parser, "/") &&
		       accept_size(parser, &cast->size) &&
		       cast->bit_offset + cast->bit_size <= 8 * cast->size;
	}
	if (accept(parser, "u"))
		cast->kind = CAST_UNSIGNED;
	else if (accept(parser, "s"))
		cast->kind = CAST_SIGNED;
	else if (accept(parser, "x"))
		cast->kind = CAST_HEX;
	else
		return false;
	return !*parser->next || accept_size(parser, &cast->size);
}

static bool parse_cast(struct parser *parser)
{
	struct cast *cast = &parser->item->cast;
	const char *start = parser->next;

	if (accept(parser, "string")) {
		cast->kind = CAST_STRING;
	} else if (accept(parser, "ustring")) {
		cast->kind = CAST_USER_STRING;
	} else if (accept(parser, "symbol")) {
		cast->kind = CAST_SYMBOL;
	} else if (!accept_number_type(parser, cast)) {
		parser->next = start;
		return expected(parser, "a type: u8...u64, s8...s64, x8...x64, string, ustring, "
					"symbol or bWIDTH@OFFSET/SIZE");
	} else if (cast->kind != CAST_BITS && accept(parser, "[") &&
		   !(accept_count(parser, 1, FETCH_MAX_ELEMENTS, &cast->count) &&
		     accept(parser, "]"))) {
		return expected(parser, "a length from 1 to 64 and then ]");
	}
	return true;
}

static bool parse_name(struct parser *parser)
{
	size_t length = strcspn(parser->next, "=");

	if (!parser->next[length])
		return true;
	if (!length || !parser->next[length + 1])
		return refuse(parser->error, EINVAL,
			      "args: `%s` lacks a side; write NAME=VALUE without spaces",
			      parser->item->text);
	if (length > ARGS_MAX_NAME || g_ascii_isdigit(*parser->next) ||
	    strspn(parser->next, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.") != length)
		return expected(parser, "a name of at most 64 letters, digits and _");

	g_autofree char *name = g_strndup(parser->next, length);
	parser->item->name = field_name(name);
	parser->item->is_named = true;
	parser->next += length + 1;
	return true;
}

/* As `perf probe` does, a member's field is named after that member alone. */
static char *default_name(const struct item *item, unsigned position)
{
	if (item->kind == ROOT_COMM)
		return field_name("comm");
	if (item->kind == ROOT_ARGUMENT && !item->steps->len)
		return g_strdup_printf("arg%d", (int)item->number);
	if (item->kind != ROOT_VARIABLE && (!item->root || item->steps->len || item->number))
		return g_strdup_printf("fetch%u", position);

	g_autoptr(GString) name = g_string_new(item->root);
	for (unsigned i = 0; i < item->steps->len; i++) {
		const struct step *step = &g_array_index(item->steps, struct step, i);

		if (step->kind == STEP_INDEX)
			g_string_append_printf(name, "[%" G_GINT64_FORMAT "]", step->number);
		else if (g_ascii_isdigit(*step->member))
			g_string_append_printf(name, ".%s", step->member);
		else
			g_string_assign(name, step->member);
	}
	return field_name(name->str);
}

static bool check_whole(const struct parser *parser)
{
	const struct item *item = parser->item;

	if (*parser->next)
		return expected(parser, "the end of the field");
	if (item_is_list(item) && (item->is_named || item->steps->len || item->cast.kind))
		return refuse(
			parser->error, EINVAL,
			"args: `%s` is a list of variables; write it without a name or a type",
			item->text);
	if (item->kind == ROOT_COMM &&
	    (item->steps->len || (item->cast.kind && item->cast.kind != CAST_STRING)))
		return refuse(parser->error, EINVAL, "args: $comm is a string; write it alone");
	return true;
}

static void step_clear(struct step *step)
{
	g_free(step->member);
}

struct item *item_parse(const char *text, unsigned position, GError **error)
{
	owned(item) item = g_new0(struct item, 1);

	item->text = g_strdup(text);
	item->steps = g_array_new(FALSE, FALSE, sizeof(struct step));
	g_array_set_clear_func(item->steps, (GDestroyNotify)step_clear);

	struct parser parser = {item, item->text, error};
	if (!parse_name(&parser) ||
	    !(strchr("%@$\\+-", *parser.next) ? parse_raw(&parser, 0) : parse_variable(&parser)) ||
	    (accept(&parser, ":") && !parse_cast(&parser)) || !check_whole(&parser))
		return NULL;
	if (!item->name)
		item->name = default_name(item, position);
	return g_steal_pointer(&item);
}

void item_free(struct item *item)
{
	g_free(item->text);
	g_free(item->name);
	g_free(item->root);
	g_array_unref(item->steps);
	g_clear_error(&item->problem);
	g_free(item);
}

void item_failed(struct item *item, GError *problem)
{
	if (item->problem)
		g_error_free(problem);
	else
		item->problem = problem;
}
