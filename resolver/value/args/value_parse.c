/*
 * A VALUE is C's expression, by recursive descent, with the kernel's raw fetches as operands:
 *
 *     expression = unary { OPERATOR unary }
 *     unary      = ("*" | "&" | "-" | "+" | "~" | "!" | "(" TYPE ")") unary | postfix
 *     postfix    = (primary | "(*" TYPE ")" "(" expression ")")
 *                  { "->" MEMBER | "." MEMBER | "[" expression "]" }
 *     primary    = "(" expression ")" | OFFSET "(" expression ")" | NUMBER | BASE
 *
 * C tells a cast from a value in parentheses by looking the name up, but one word may be bound at
 * many sites. So what follows the parenthesis decides. Only `(a) - b` and the like are in doubt:
 * they are taken for casts, and refused at a site where `a` is a variable.
 */
#include "resolver/value/args/value_parse.h"

#include "arch/common/operand.h"
#include "resolver/value/args/base_parse.h"
#include "resolver/value/args/split.h"

#include <string.h>

#define MAX_ACCESSORS 32
#define MAX_DEPTH 32
#define MAX_OPERANDS 64

typedef struct arg_spec *parse_function(struct spec_parser *parser);

static struct arg_spec *parse_unary(struct spec_parser *parser);

static void skip_space(struct spec_parser *parser)
{
	if (parser->brackets)
		parser->next += strspn(parser->next, WHITE_SPACE);
}

static bool accept(struct spec_parser *parser, const char *word)
{
	skip_space(parser);
	return spec_accept(parser, word);
}

bool spec_check_operand(const struct spec_parser *parser, const struct arg_spec *operand)
{
	if (arg_spec_is_list(operand))
		return refuse(parser->error, EINVAL,
			      "args: `%s` has a list of variables where one value must be; name it",
			      parser->text);
	if (operand->kind == BASE_COMM ||
	    (operand->kind == BASE_TASK && operand->fact == HIT_FACT_CGROUP))
		return refuse(parser->error, EINVAL, "args: $%s is a string; write it alone",
			      operand->base ?: "comm");
	return true;
}

static struct arg_spec *parse_deeper(struct spec_parser *parser, parse_function *parse)
{
	if (parser->depth == MAX_DEPTH) {
		spec_expected(parser, "a value that is nested at most 32 deep");
		return NULL;
	}
	parser->depth++;

	owned(arg_spec) operand = parse(parser);
	parser->depth--;
	return operand && spec_check_operand(parser, operand) ? g_steal_pointer(&operand) : NULL;
}

/* After the opening parenthesis or bracket. */
static struct arg_spec *parse_enclosed(struct spec_parser *parser, const char *closing)
{
	owned(arg_spec) inner = spec_parse_expression(parser);

	return inner && (spec_accept(parser, closing) || spec_expected(parser, closing))
		       ? g_steal_pointer(&inner)
		       : NULL;
}

/* Takes what the accessor points to. */
static bool add_accessor(struct spec_parser *parser, struct arg_spec *spec,
			 struct accessor accessor)
{
	g_array_append_val(spec->accessors, accessor);
	if (spec->kind == BASE_TASK && spec->fact != HIT_FACT_TASK)
		return refuse(parser->error, EINVAL,
			      "args: `%s`: $%s is no pointer; write it alone, or start from $task",
			      parser->text, spec->base);
	if (spec->accessors->len > MAX_ACCESSORS)
		return refuse(parser->error, E2BIG,
			      "args: `%.40s...` takes more than %d steps; shorten it", parser->text,
			      MAX_ACCESSORS);
	return spec_check_operand(parser, spec);
}

static bool parse_index(struct spec_parser *parser, struct accessor *accessor)
{
	const char *end = parser->next + strspn(parser->next, WHITE_SPACE);

	accessor->kind = ACCESS_INDEX;
	if (operand_number(&end, &accessor->number) && *(end += strspn(end, WHITE_SPACE)) == ']') {
		parser->next = end + 1;
		return true;
	}
	accessor->number = 0;
	accessor->index = parse_enclosed(parser, "]");
	return accessor->index;
}

static bool parse_accessors(struct spec_parser *parser, struct arg_spec *spec)
{
	for (;;) {
		struct accessor accessor = {.kind = ACCESS_MEMBER};

		if (accept(parser, "->") || accept(parser, ".")) {
			skip_space(parser);
			accessor.member = spec_accept_name(parser);
			if (!accessor.member)
				return spec_expected(parser, "a member's name");
		} else if (!accept(parser, "[")) {
			return true;
		} else if (!parse_index(parser, &accessor)) {
			return false;
		}
		if (!add_accessor(parser, spec, accessor))
			return false;
	}
}

/* `+8(`, `-8(` or `+u8(`. */
static bool accept_offset(struct spec_parser *parser, struct accessor *load)
{
	struct spec_parser ahead = *parser;
	bool is_negative = spec_accept(&ahead, "-");

	if (!is_negative && !spec_accept(&ahead, "+"))
		return false;
	skip_space(&ahead);
	load->kind = spec_accept(&ahead, "u") ? ACCESS_USER_LOAD : ACCESS_LOAD;
	if (!g_ascii_isdigit(*ahead.next) || !operand_number(&ahead.next, &load->number) ||
	    !accept(&ahead, "("))
		return false;
	if (is_negative)
		load->number = (int64_t)(0 - (uint64_t)load->number);
	parser->next = ahead.next;
	return true;
}

static bool count_operand(struct spec_parser *parser)
{
	return ++parser->operands <= MAX_OPERANDS ||
	       refuse(parser->error, E2BIG, "args: `%.40s...` has over %d operands; shorten it",
		      parser->text, MAX_OPERANDS);
}

static struct arg_spec *parse_primary(struct spec_parser *parser)
{
	struct accessor load = {0};
	owned(arg_spec) spec = NULL;

	if (accept_offset(parser, &load)) {
		spec = parse_enclosed(parser, ")");
		return spec && add_accessor(parser, spec, load) ? g_steal_pointer(&spec) : NULL;
	}
	if (spec_accept(parser, "("))
		return parse_enclosed(parser, ")");
	spec = arg_spec_new();
	return count_operand(parser) && spec_parse_base(parser, spec) ? g_steal_pointer(&spec)
								      : NULL;
}

static struct arg_spec *parse_postfix(struct spec_parser *parser)
{
	owned(arg_spec) spec = parse_primary(parser);

	return spec && parse_accessors(parser, spec) ? g_steal_pointer(&spec) : NULL;
}

static bool is_plain_name(const char *text)
{
	struct spec_parser parser = {.next = text};
	g_autofree char *name = spec_accept_name(&parser);

	return name && !g_ascii_isdigit(*name) && !*parser.next;
}

static bool is_cast(const struct spec_parser *parser, const char *inside,
		    const struct type_name *type, const char *after)
{
	bool starts_operand = g_ascii_isalnum(*after) || (unsigned char)*after >= 0x80 ||
			      (*after && strchr("_($@\\~", *after)) ||
			      (*after == '!' && after[1] != '=');
	bool may_start_operand =
		*after && (strchr("*&+", *after) || (*after == '-' && after[1] != '>') ||
			   (*after == '%' && g_ascii_isalpha(after[1])));

	if (starts_operand || type_name_is_reserved(type) || g_str_has_suffix(inside, "*"))
		return true;
	if (type->keyword && is_plain_name(type->name))
		return true;
	return may_start_operand &&
	       (!parser->brackets || (is_plain_name(type->name) && *inside != '*'));
}

/* NULL, and no move, unless a cast comes next. */
static struct type_name *accept_cast(struct spec_parser *parser)
{
	size_t length = *parser->next == '(' ? enclosed_length(parser->next) : 0;

	if (!length || parser->next[length - 1] != ')')
		return NULL;

	g_autofree char *inside = g_strstrip(g_strndup(parser->next + 1, length - 2));
	owned(type_name) type = type_name_parse(inside);
	struct spec_parser ahead = *parser;

	ahead.next += length;
	skip_space(&ahead);
	if (!*type->name || !is_cast(parser, inside, type, ahead.next))
		return NULL;
	parser->next = ahead.next;
	return g_steal_pointer(&type);
}

static bool accept_unary(struct spec_parser *parser, enum c_operator *found)
{
	struct spec_parser ahead = *parser;

	if (accept_offset(&ahead, &(struct accessor){0}))
		return false;
	for (*found = OPERATOR_INDIRECTION; *found <= OPERATOR_NOT; (*found)++)
		if (spec_accept(parser, operator_text(*found)))
			return true;
	return false;
}

/* `+(%di)` is a raw fetch that lacks its offset, and `-` alone is half of `a - b`. */
static bool check_unary(struct spec_parser *parser, const struct arg_spec *spec)
{
	if (spec->kind == BASE_CAST && !*parser->next)
		return spec_expected(parser, "a value; it follows its cast without a space");
	if (spec->kind == BASE_CAST)
		return spec->type->pointers <= TYPE_NAME_MAX_POINTERS ||
		       spec_expected(parser, "a type with at most 8 stars before this");
	if (parser->brackets)
		return true;
	if (!*parser->next)
		return spec_expected(parser, "a value; arithmetic goes in parentheses: (a - b)");
	return spec->op != OPERATOR_PLUS || spec_expected(parser, "an offset and then (");
}

/* In Go, `(*T)(p).x` is a member of the converted pointer. No type of C begins with a star. */
static bool is_conversion(const char *cast, const char *operand)
{
	return cast[1 + strspn(cast + 1, WHITE_SPACE)] == '*' && *operand == '(';
}

static struct arg_spec *parse_unary(struct spec_parser *parser)
{
	owned(arg_spec) spec = arg_spec_new();

	skip_space(parser);

	const char *start = parser->next;
	if ((spec->type = accept_cast(parser)))
		spec->kind = BASE_CAST;
	else if (accept_unary(parser, &spec->op))
		spec->kind = BASE_UNARY;
	else
		return parse_postfix(parser);
	parser->has_cast |= spec->kind == BASE_CAST;

	bool converts = spec->kind == BASE_CAST && is_conversion(start, parser->next);
	if (!check_unary(parser, spec) ||
	    !(spec->left = parse_deeper(parser, converts ? parse_primary : parse_unary)) ||
	    (converts && !parse_accessors(parser, spec)))
		return NULL;
	spec->left->needs_no_type = spec->kind == BASE_CAST || spec->op == OPERATOR_ADDRESS;
	return g_steal_pointer(&spec);
}

/* The longest that matches. */
static bool find_binary(const char *text, enum c_operator *found)
{
	size_t longest = 0;

	for (enum c_operator each = OPERATOR_MULTIPLY; each <= OPERATOR_OR; each++) {
		const char *own = operator_text(each);

		if (g_str_has_prefix(text, own) && strlen(own) > longest) {
			longest = strlen(own);
			*found = each;
		}
	}
	return longest;
}

/* A formula has no jumps, so it could not leave out the operand that C does not evaluate. */
static bool check_not_conditional(const struct spec_parser *parser)
{
	return (!g_str_has_prefix(parser->next, "&&") && !g_str_has_prefix(parser->next, "||") &&
		*parser->next != '?') ||
	       spec_expected(parser, "an operator other than &&, || and ?:, such as & or |");
}

/* Of the operators that bind at least as tightly as `precedence`. */
static struct arg_spec *parse_binary(struct spec_parser *parser, unsigned precedence)
{
	owned(arg_spec) left = parse_unary(parser);
	enum c_operator found;

	while (left) {
		skip_space(parser);
		if (!spec_check_operand(parser, left) || !check_not_conditional(parser))
			return NULL;
		if (!find_binary(parser->next, &found) || operator_precedence(found) < precedence)
			break;
		parser->next += strlen(operator_text(found));

		struct arg_spec *both = arg_spec_new();
		both->kind = BASE_BINARY;
		both->op = found;
		both->left = left;
		left = both;
		both->right = parse_binary(parser, operator_precedence(found) + 1);
		if (!both->right)
			return NULL;
	}
	return g_steal_pointer(&left);
}

static struct arg_spec *parse_any_binary(struct spec_parser *parser)
{
	return parse_binary(parser, 0);
}

struct arg_spec *spec_parse_expression(struct spec_parser *parser)
{
	const char *start = parser->next;

	parser->brackets++;

	struct arg_spec *spec = parse_deeper(parser, parse_any_binary);
	parser->brackets--;
	if (spec && !spec->text)
		spec->value = spec->text = g_strstrip(g_strndup(start, parser->next - start));
	return spec;
}

struct arg_spec *spec_parse_value(struct spec_parser *parser)
{
	owned(arg_spec) spec = parse_unary(parser);
	enum c_operator found;

	if (spec && find_binary(parser->next, &found)) {
		spec_expected(parser, "the end of the field; arithmetic goes in parentheses");
		return NULL;
	}
	return g_steal_pointer(&spec);
}
