#include "arch/common/call.h"

static uint64_t align_up(uint64_t value, unsigned alignment)
{
	return alignment ? (value + alignment - 1) / alignment * alignment : value;
}

void argument_add(struct argument *argument, enum part_kind kind, uint64_t offset, uint64_t size,
		  uint64_t at)
{
	argument->parts[argument->part_count++] = (struct part){kind, offset, size, at};
}

void room_take_register(struct room *room, struct argument *argument, uint64_t offset,
			uint64_t size)
{
	argument_add(argument, PART_REGISTER, offset, size, room->list->numbers[room->registers++]);
}

void room_take_stack(struct room *room, struct argument *argument, uint64_t size,
		     unsigned alignment)
{
	room->stack = align_up(room->stack, alignment);
	argument_add(argument, PART_STACK, 0, size, room->stack);
	room->stack += size;
}

void room_take_pointer(struct room *room, struct argument *argument, unsigned word_size)
{
	argument->is_indirect = true;
	if (room->registers < room->list->count)
		room_take_register(room, argument, 0, word_size);
	else
		room_take_stack(room, argument, word_size, word_size);
}

unsigned shape_float_members(const struct shape *shape)
{
	if (shape->is_opaque || !shape->scalar_count)
		return 0;

	unsigned size = shape->scalars[0].size;
	for (unsigned i = 0; i < shape->scalar_count; i++)
		if (!shape->scalars[i].is_float || shape->scalars[i].size != size)
			return 0;
	/* The members of a union overlap; padding disqualifies. */
	return size && shape->size <= (uint64_t)size * shape->scalar_count ? shape->size / size : 0;
}

/* Go gives each scalar a register of its own, unless the whole value does not fit. */
static void place_go_value(struct room *room, struct argument *argument, unsigned float_count)
{
	const struct shape *shape = &argument->shape;
	unsigned floats = 0;

	for (unsigned i = 0; i < shape->scalar_count; i++)
		floats += shape->scalars[i].is_float;
	if (!shape->size || shape->has_array || shape->is_opaque ||
	    room->floats + floats > float_count ||
	    room->registers + shape->scalar_count - floats > room->list->count) {
		room_take_stack(room, argument, shape->size, shape->alignment);
		return;
	}
	room->floats += floats;
	for (unsigned i = 0; i < shape->scalar_count; i++) {
		const struct scalar *scalar = &shape->scalars[i];

		if (scalar->is_float)
			argument_add(argument, PART_FLOAT_REGISTER, scalar->offset, scalar->size,
				     0);
		else
			room_take_register(room, argument, scalar->offset, scalar->size);
	}
}

void call_place_go(struct call *call)
{
	const struct convention *go = &call->arch->go;
	struct room room = {.list = &go->arguments, .stack = go->stack_offset};

	for (unsigned i = 0; i < call->parameter_count; i++) {
		if (call->parameters[i].shape.is_unknown)
			return;
		place_go_value(&room, &call->parameters[i], go->float_count);
	}
	room = (struct room){.list = &go->results,
			     .stack = align_up(room.stack, call->arch->word_size)};
	for (unsigned i = 0; i < call->result_count && !call->results[i].shape.is_unknown; i++)
		place_go_value(&room, &call->results[i], go->float_count);
}
