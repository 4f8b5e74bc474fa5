/*
 * Go describes a struct that is split over registers as one piece for each scalar. But it leaves
 * out some of the padding between them and misplaces more, so a piece can seem to belong to the
 * wrong member. If there is exactly one piece for each scalar of the type, they are moved to those
 * scalars' offsets. Otherwise they are believed only up to the first that fits no scalar.
 */
#include "resolver/value/scope/go_pieces.h"

#include "resolver/value/type/shape.h"

static bool fits(const struct piece *piece, const struct shape *shape, unsigned word_size)
{
	uint64_t offset = piece->bit_offset / 8;
	uint64_t size = piece->bit_size / 8;

	for (unsigned i = 0; i < shape->scalar_count; i++) {
		const struct scalar *scalar = &shape->scalars[i];

		if (offset == scalar->offset + word_size && scalar->size == 2 * word_size)
			return size == word_size;
		if (offset == scalar->offset)
			return size == MIN(scalar->size, word_size) || size == scalar->size;
	}
	return false;
}

static bool is_one_for_each(const struct piece *pieces, unsigned count, const struct shape *shape)
{
	for (unsigned i = 0; i < count && count == shape->scalar_count; i++)
		if (pieces[i].bit_size != UINT64_C(8) * shape->scalars[i].size)
			return false;
	return count == shape->scalar_count;
}

struct location go_align_pieces(struct variable_scope *scope, const struct value *value)
{
	const struct arch *arch = scope->frame.context->arch;
	g_autofree struct piece *pieces = g_new(struct piece, value->location.count);
	unsigned count = 0;
	unsigned aligned = 0;
	struct shape shape;

	shape_of(&shape, value->type, arch);
	for (unsigned i = 0; i < value->location.count; i++)
		if (value->location.pieces[i].term->kind != TERM_UNKNOWN)
			pieces[count++] = value->location.pieces[i];

	if (is_one_for_each(pieces, count, &shape))
		for (; aligned < count; aligned++)
			pieces[aligned].bit_offset = UINT64_C(8) * shape.scalars[aligned].offset;
	while (aligned < count && fits(&pieces[aligned], &shape, arch->word_size))
		aligned++;
	return aligned ? location_of_pieces(scope->frame.arena, pieces, aligned)
		       : location_unknown(scope->frame.arena, optimised_out);
}
