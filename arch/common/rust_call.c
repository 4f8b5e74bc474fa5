/*
 * Rust's convention is unspecified. rustc hands LLVM a list of scalars and pointers, which are then
 * placed as those of a C function are. So this makes the same list, as far as it is certain.
 */
#include "arch/common/call.h"

#include <glib.h>

#define MOST_PIECES 2 /* of one value */

/* A scalar, or a struct of one or two words such as a slice: these are alike in every release. */
static bool is_plain(const struct shape *shape, unsigned word_size)
{
	if (shape->is_unknown)
		return false;
	if (!shape->is_aggregate)
		return shape->size <= sizeof(uint64_t);
	if (shape->is_opaque || shape->has_array || shape->scalar_count > MOST_PIECES ||
	    shape->size != (uint64_t)shape->scalar_count * word_size)
		return false;
	for (unsigned i = 0; i < shape->scalar_count; i++)
		if (shape->scalars[i].is_float || shape->scalars[i].size != word_size)
			return false;
	return true;
}

/* The scalars that are passed for a value. */
struct pieces {
	bool is_known;
	bool is_indirect;
	unsigned count;
	struct scalar scalars[MOST_PIECES];
};

static struct pieces pieces_of(const struct shape *shape, unsigned word_size)
{
	struct pieces pieces = {.is_known = true};

	if (shape->passing == PASSING_BLOCK) {
		pieces.is_indirect = shape->size > word_size;
		pieces.scalars[pieces.count++].size = MIN(shape->size, word_size);
	} else if (shape->passing == PASSING_SCALARS || is_plain(shape, word_size)) {
		for (; pieces.count < shape->scalar_count; pieces.count++)
			pieces.scalars[pieces.count] = shape->scalars[pieces.count];
		/* rustc may lay out the members in another order than they were declared in. */
		if (pieces.count == 2 && shape->scalars[0].offset > shape->scalars[1].offset) {
			pieces.scalars[0] = shape->scalars[1];
			pieces.scalars[1] = shape->scalars[0];
		}
	} else {
		pieces.is_known = false;
	}
	return pieces;
}

static struct shape shape_of_scalar(struct scalar scalar, unsigned word_size)
{
	/* A block can have a size that no integer has. */
	while (scalar.size & (scalar.size - 1))
		scalar.size++;
	scalar.offset = 0;
	return (struct shape){.size = scalar.size,
			      .alignment = MIN(scalar.size, word_size),
			      .scalar_count = 1,
			      .scalars = {scalar}};
}

static void place_scalar_results(const struct arch *arch, struct argument *result,
				 const struct pieces *pieces)
{
	struct room room = {.list = &arch->c.results};

	for (unsigned i = 0; i < pieces->count; i++) {
		const struct scalar *scalar = &pieces->scalars[i];

		if (scalar->is_float)
			argument_add(result, PART_FLOAT_REGISTER, scalar->offset, scalar->size, 0);
		for (unsigned done = 0; !scalar->is_float && done < scalar->size;
		     done += arch->word_size)
			room_take_register(&room, result, scalar->offset + done,
					   MIN(scalar->size, arch->word_size));
	}
}

/* False if it cannot be told whether a hidden parameter says where the result goes. */
static bool place_result(const struct arch *arch, struct argument *result, bool *is_indirect)
{
	const struct shape *shape = &result->shape;
	struct pieces pieces = pieces_of(shape, arch->word_size);

	*is_indirect = pieces.is_indirect;
	if (!pieces.is_known) {
		*is_indirect = shape->size > arch->word_size;
		return !shape->is_unknown &&
		       (!*is_indirect ||
			(shape->size > 2 * sizeof(uint64_t) && shape->alignment <= 8));
	}
	if (shape->is_aggregate && !arch->c.arguments.count)
		return false;
	if (!pieces.is_indirect)
		place_scalar_results(arch, result, &pieces);
	return true;
}

static void take_parts(struct argument *to, const struct argument *from, struct scalar scalar)
{
	for (unsigned i = 0; i < from->part_count; i++) {
		const struct part *part = &from->parts[i];

		argument_add(to, part->kind, scalar.offset + part->offset,
			     MIN(part->size, scalar.size), part->at);
	}
}

void call_place_rust(struct call *call)
{
	const struct arch *arch = call->arch;
	unsigned word_size = arch->word_size;
	bool returns_in_memory = false;

	if (call->result_count && !place_result(arch, call->results, &returns_in_memory))
		return;

	/* C returns this in memory on every machine. */
	struct argument block = {
		.shape = {.size = 1024, .alignment = 1, .is_aggregate = true, .is_opaque = true}};
	g_autofree struct argument *scalars =
		g_new0(struct argument, MOST_PIECES * call->parameter_count + 1);
	struct call lowered = {arch, scalars, 0, &block, returns_in_memory};
	unsigned known = 0;

	for (; known < call->parameter_count; known++) {
		struct pieces pieces = pieces_of(&call->parameters[known].shape, word_size);

		if (!pieces.is_known)
			break;
		for (unsigned i = 0; i < pieces.count; i++)
			scalars[lowered.parameter_count++].shape =
				shape_of_scalar(pieces.scalars[i], word_size);
	}
	arch->c.place(&lowered);

	const struct argument *next = scalars;
	for (unsigned i = 0; i < known; i++) {
		struct pieces pieces = pieces_of(&call->parameters[i].shape, word_size);

		call->parameters[i].is_indirect = pieces.is_indirect;
		for (unsigned j = 0; j < pieces.count; j++)
			take_parts(&call->parameters[i], next++, pieces.scalars[j]);
	}
	if (returns_in_memory) {
		call->results->is_indirect = block.is_indirect;
		take_parts(call->results, &block, (struct scalar){.size = word_size});
	}
}
