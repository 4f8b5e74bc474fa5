/*
 * An SDT marker's note lists its arguments as the assembler saw them: "-4@%edi 8@[sp, 16]". Each is
 * a size in bytes, negative if the number is signed, and an operand in the syntax of the
 * architecture, which arch/ parses. They have no names, so they are called arg1, arg2...
 */
#include "resolver/value/scope/sdt_scope.h"

#include "arch/common/operand.h"
#include "resolver/value/scope/globals.h"

#include <string.h>

#define MAX_ARGUMENTS 32

static const struct term *symbol_address(struct variable_scope *scope, const char *name)
{
	return global_address(scope, name)
		       ?: term_unknown(scope->frame.arena, "its symbol was stripped from the file");
}

static const struct term *displacement(struct variable_scope *scope, const struct operand *operand)
{
	const struct term *term = operand->symbol[0] ? symbol_address(scope, operand->symbol)
						     : term_constant(scope->frame.arena, 0);

	if (operand->is_from_got)
		term = term_operate(OPERATION_SUBTRACT, term,
				    symbol_address(scope, "_GLOBAL_OFFSET_TABLE_"));
	return term;
}

static const struct term *scaled(const struct frame_state *frame, const struct operand_index *index)
{
	return term_with(
		OPERATION_SHIFT_LEFT,
		term_extend(frame_register(frame, index->number), index->bits, index->is_signed),
		index->shift);
}

static struct location locate(struct variable_scope *scope, const char *text)
{
	struct frame_state *frame = &scope->frame;
	struct operand operand;

	if (!operand_parse(frame->context->arch, text, &operand))
		return location_unknown(
			frame->arena,
			arena_printf(frame->arena, "a probe cannot read the operand %s", text));

	const struct term *term = displacement(scope, &operand);
	if (operand.base != NO_REGISTER)
		term = term_operate(OPERATION_ADD, term,
				    term_with(OPERATION_SHIFT_RIGHT,
					      frame_register(frame, operand.base), operand.shift));
	if (operand.index.number != NO_REGISTER)
		term = term_operate(OPERATION_ADD, term, scaled(frame, &operand.index));
	term = term_add(term, (uint64_t)operand.number);
	return operand.in_memory ? location_in_memory(term, false) : location_of_term(term);
}

static void add_argument(struct variable_scope *scope, const char *text)
{
	struct variable argument = {
		.name = arena_printf(scope->frame.arena, "arg%u", scope->parameters->len + 1)};
	const char *operand = strchr(text, '@');
	int64_t size;

	if (operand && operand_number(&text, &size) && size >= -16 && size <= 16) {
		argument.value.type = type_integer(ABS(size), size < 0);
		if (*text == 'f')
			argument.value.type = (struct type){.kind = TYPE_FLOAT, .size = ABS(size)};
		argument.value.location = locate(scope, operand + 1);
	} else {
		argument.value = value_raw(scope->frame.context, locate(scope, text));
	}
	g_array_append_val(scope->parameters, argument);
}

void sdt_scope_fill(struct variable_scope *scope)
{
	const char *text = scope->frame.context->operands;

	scope->has_types = true;
	while (*(text += strspn(text, " ")) && scope->parameters->len < MAX_ARGUMENTS) {
		size_t length = 0;

		for (bool in_brackets = false; text[length] && (in_brackets || text[length] != ' ');
		     length++)
			in_brackets = text[length] == '[' || (in_brackets && text[length] != ']');

		g_autofree char *one = g_strndup(text, length);
		add_argument(scope, one);
		text += length;
	}
}
