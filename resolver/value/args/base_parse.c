#include "resolver/value/args/base_parse.h"

#include "arch/common/operand.h"

#include <string.h>

#define MAX_STACK_SLOT 2048

static bool accept_task_fact(struct spec_parser *parser, struct arg_spec *spec)
{
	struct spec_parser ahead = *parser;
	g_autofree char *name = spec_accept_name(&ahead);

	if (!task_fact_find(name, &spec->fact))
		return false;
	parser->next = ahead.next;
	spec->kind = BASE_TASK;
	spec->base = g_strdup(task_fact_name(spec->fact));
	return true;
}

static bool parse_dollar(struct spec_parser *parser, struct arg_spec *spec)
{
	unsigned number = 0;

	if (accept_task_fact(parser, spec))
		return true;
	if (spec_accept(parser, "params"))
		spec->kind = BASE_PARAMS;
	else if (spec_accept(parser, "vars"))
		spec->kind = BASE_VARS;
	else if (spec_accept(parser, "retval"))
		spec->kind = BASE_RETVAL;
	else if (spec_accept(parser, "comm"))
		spec->kind = BASE_COMM;
	else if (spec_accept(parser, "stack"))
		spec->kind = spec_accept_count(parser, 0, MAX_STACK_SLOT, &number) ? BASE_STACK_SLOT
										   : BASE_STACK;
	else if (spec_accept(parser, "arg") &&
		 spec_accept_count(parser, 1, ARGS_MAX_ARGUMENT, &number))
		spec->kind = BASE_ARGUMENT;
	else
		return spec_expected(parser,
				     "$params, $vars, $retval, $comm, $pid, $ppid, $uid, $gid, "
				     "$cgroup, $task, $stack, $stackN or $argN");
	spec->number = number;
	return true;
}

static bool parse_number(struct spec_parser *parser, struct arg_spec *spec, enum base_kind kind)
{
	spec->kind = kind;
	return operand_number(&parser->next, &spec->number) || spec_expected(parser, "a number");
}

static bool parse_at(struct spec_parser *parser, struct arg_spec *spec)
{
	size_t length = strspn(parser->next, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.");

	if (*parser->next == '+' || g_ascii_isdigit(*parser->next))
		return parse_number(parser, spec,
				    *parser->next == '+' ? BASE_FILE_OFFSET : BASE_ADDRESS);
	if (!length)
		return spec_expected(parser, "a symbol or an address");
	spec->kind = BASE_SYMBOL;
	spec->base = g_strndup(parser->next, length);
	parser->next += length;
	return (*parser->next != '+' && *parser->next != '-') ||
	       operand_number(&parser->next, &spec->number) || parser->brackets ||
	       spec_expected(parser, "an offset");
}

static bool parse_register(struct spec_parser *parser, struct arg_spec *spec)
{
	g_autofree char *name = spec_accept_name(parser);

	if (!name)
		return spec_expected(parser, "a register");
	spec->kind = BASE_REGISTER;
	spec->base = g_ascii_strdown(name, -1);
	return true;
}

static bool parse_literal(struct spec_parser *parser, struct arg_spec *spec)
{
	struct literal *literal = &spec->literal;

	literal->is_decimal = *parser->next != '0';
	if (!parse_number(parser, spec, BASE_NUMBER))
		return false;
	literal->is_unsigned = spec_accept(parser, "u");
	literal->longs = spec_accept(parser, "ll") ? 2 : spec_accept(parser, "l");
	literal->is_unsigned = literal->is_unsigned || spec_accept(parser, "u");
	return true;
}

bool spec_parse_base(struct spec_parser *parser, struct arg_spec *spec)
{
	if (spec_accept(parser, "$"))
		return parse_dollar(parser, spec);
	if (spec_accept(parser, "@"))
		return parse_at(parser, spec);
	if (spec_accept(parser, "\\"))
		return parse_number(parser, spec, BASE_IMMEDIATE);
	if (!spec_is_at_name(parser) && spec_accept(parser, "%"))
		return parse_register(parser, spec);
	if (g_ascii_isdigit(*parser->next) && (parser->brackets || parser->has_cast))
		return parse_literal(parser, spec);
	spec->kind = BASE_VARIABLE;
	return (!g_ascii_isdigit(*parser->next) && (spec->base = spec_accept_name(parser))) ||
	       spec_expected(parser, "a variable, or a raw fetch such as %di or +8(%si)");
}
