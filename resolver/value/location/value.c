/* Goes from a value to its members, its elements and what it points to. */
#include "resolver/value/location/value.h"

#include "resolver/value/type/complete.h"

struct arena *value_arena(const struct value *value)
{
	return value->location.pieces->term->arena;
}

struct value value_raw(const struct pc_context *context, struct location location)
{
	return (struct value){
		.type = type_word(context->arch->word_size), .location = location, .is_raw = true};
}

const struct term *value_read(const struct value *value)
{
	if (!value->bit_size && (value->type.size < 1 || value->type.size > 8))
		return term_unknown(value_arena(value), "its size is not that of a number");
	return location_read(value->location, value->bit_offset,
			     value->bit_size ?: 8 * value->type.size);
}

const struct term *value_address(const struct value *value, bool *in_user_memory)
{
	const struct piece *piece =
		location_piece(value->location, value->bit_offset, MAX(8 * value->type.size, 1));

	*in_user_memory = piece && piece->in_user_memory;
	if (piece && piece->term->kind == TERM_UNKNOWN)
		return piece->term;
	if (!piece || !piece->in_memory || value->bit_size)
		return term_unknown(value_arena(value), "it is not in memory here");
	return term_add(piece->term, (value->bit_offset - piece->bit_offset) / 8);
}

struct value value_provided(const struct value *value, const struct term *condition)
{
	struct guard guard = {condition, value->guards, .is_condition = true};
	struct value guarded = *value;

	guarded.guards = arena_copy(condition->arena, &guard, sizeof(guard));
	return guarded;
}

struct value value_member(const struct value *value, const struct member *member)
{
	struct value inner = *value;

	inner.type = member->type;
	inner.bit_offset += member->bit_offset;
	inner.bit_size = member->bit_size;
	if (member->is_elsewhere || inner.bit_offset >= LOCATION_MAX_BITS) {
		inner.location =
			location_unknown(value_arena(value), "its offset is decided at run time");
		inner.bit_offset = inner.bit_size = 0;
	}
	return inner;
}

struct value value_dereference(const struct value *pointer, struct type type, uint64_t offset,
			       bool in_user_memory)
{
	const struct piece *piece = location_piece(pointer->location, pointer->bit_offset, 1);
	const struct term *address = value_read(pointer);
	struct value target = {.type = type,
			       .guards = pointer->guards,
			       .is_raw = pointer->is_raw,
			       .maybe_error = pointer->maybe_error};

	if (piece && piece->pointee && piece->pointee_offset + offset < LOCATION_MAX_BITS / 8) {
		target.location = *piece->pointee;
		target.bit_offset = 8 * (piece->pointee_offset + offset);
		return target;
	}
	if (address->kind == TERM_CONSTANT && !address->number)
		address = term_unknown(address->arena, "it is behind a null pointer");
	target.location = location_in_memory(term_add(address, offset), in_user_memory);
	target.guards = arena_copy(address->arena,
				   &(struct guard){.pointer = address, .next = pointer->guards},
				   sizeof(struct guard));
	return target;
}

struct value value_element(const struct value *value, int64_t index)
{
	struct type type = type_complete(type_next(&value->type));
	uint64_t offset = (uint64_t)index * type.size;
	struct value element = *value;
	bool in_user_memory;

	if (value->type.kind == TYPE_POINTER)
		return value_dereference(value, type, offset, false);
	element.type = type;
	if (index >= 0 && (uint64_t)index < value->type.count) {
		element.bit_offset += 8 * offset;
		return element;
	}

	const struct term *start = value_address(value, &in_user_memory);
	element.location = location_in_memory(term_add(start, offset), in_user_memory);
	element.bit_offset = 0;
	return element;
}
