/*
 * Turns what a convention in arch/ has assigned, register numbers and stack offsets, into
 * locations. Without types it still serves for arg1, arg2... and $retval, each taken to be one
 * word.
 */
#include "resolver/value/abi/convention.h"

#include "resolver/value/location/cfa.h"
#include "resolver/value/type/shape.h"

static bool holds_bit(const struct shape *shape, const struct part *part)
{
	for (unsigned i = 0; i < shape->scalar_count; i++)
		if (shape->scalars[i].is_bit && shape->scalars[i].offset == part->offset)
			return true;
	return false;
}

struct location location_of_argument(struct variable_scope *scope, const struct argument *argument)
{
	struct frame_state *frame = &scope->frame;
	struct piece pieces[SHAPE_MAX_SCALARS];

	if (!argument->part_count)
		return location_unknown(frame->arena,
					"the calling convention does not say where it is");
	for (unsigned i = 0; i < argument->part_count; i++) {
		const struct part *part = &argument->parts[i];

		pieces[i] = (struct piece){.bit_offset = 8 * part->offset,
					   .bit_size = 8 * part->size,
					   .in_memory = part->kind == PART_STACK};
		if (part->kind == PART_STACK)
			pieces[i].term = term_add(frame_cfa(frame), part->at);
		else if (part->kind == PART_REGISTER)
			pieces[i].term = frame_register(frame, part->at);
		else
			pieces[i].term = term_register(frame->arena, NO_REGISTER);
		if (part->kind == PART_REGISTER && holds_bit(&argument->shape, part))
			pieces[i].term = term_extend(pieces[i].term, 1, false);
	}

	struct location location = location_of_pieces(frame->arena, pieces, argument->part_count);
	if (!argument->is_indirect)
		return location;
	return location_in_memory(location_read(location, 0, 8 * frame->context->arch->word_size),
				  false);
}

const struct convention *convention_of(const struct pc_context *context)
{
	return context->is_go ? &context->arch->go : &context->arch->c;
}

static struct location location_of_word(struct variable_scope *scope, unsigned number,
					bool is_result)
{
	const struct pc_context *context = scope->frame.context;
	unsigned size = context->arch->word_size;
	g_autofree struct argument *words = g_new0(struct argument, number);
	struct call call = {context->arch, words, is_result ? 0 : number, words, is_result};

	for (unsigned i = 0; i < number; i++)
		shape_of(&words[i].shape, type_word(size), context->arch);
	convention_of(context)->place(&call);
	return location_of_argument(scope, &words[number - 1]);
}

struct location convention_argument(struct variable_scope *scope, unsigned number)
{
	const struct syscall_wrapper *wrapper = scope->wrapper;

	if (scope->frame.context->is_late)
		return location_unknown(
			scope->frame.arena,
			"the first instruction takes no probe, and may have changed it");
	if (!wrapper)
		return location_of_word(scope, number, false);
	if (number > SYSCALL_ARGUMENTS)
		return location_unknown(scope->frame.arena, "a system call has six arguments");

	const struct term *registers = location_of_word(scope, 1, false).pieces->term;
	return location_of_term(term_load(term_add(registers, wrapper->offsets[number - 1]),
					  wrapper->argument_size, false));
}

struct location convention_result(struct variable_scope *scope)
{
	return location_of_word(scope, 1, true);
}
