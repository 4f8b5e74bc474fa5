#include "resolver/value/place.h"

const char optimised_out[] = "it is optimised out here";

struct place place_of_pieces(struct pool *pool, const struct piece *pieces, unsigned count)
{
	return (struct place){count, pool_copy(pool, pieces, count * sizeof(*pieces))};
}

struct place place_in_memory(const struct term *address, bool in_user_memory)
{
	struct piece piece = {.bit_size = PLACE_MAX_BITS,
			      .in_memory = true,
			      .in_user_memory = in_user_memory,
			      .term = address};

	return place_of_pieces(address->pool, &piece, 1);
}

struct place place_of_term(const struct term *term)
{
	return place_of_pieces(term->pool, &(struct piece){.bit_size = 64, .term = term}, 1);
}

struct place place_unknown(struct pool *pool, const char *why)
{
	return place_in_memory(term_unknown(pool, why), false);
}

bool place_is_known(struct place place)
{
	for (unsigned i = 0; i < place.count; i++)
		if (place.pieces[i].term->kind != TERM_UNKNOWN || place.pieces[i].pointee)
			return true;
	return false;
}

bool place_uses(struct place place, const char *register_name)
{
	for (unsigned i = 0; i < place.count; i++)
		if (term_uses_register(place.pieces[i].term, register_name))
			return true;
	return false;
}

const struct piece *place_piece(struct place place, uint64_t bit_offset, uint64_t bit_size)
{
	for (unsigned i = 0; i < place.count; i++) {
		const struct piece *piece = &place.pieces[i];

		if (bit_offset >= piece->bit_offset &&
		    bit_offset + bit_size <= piece->bit_offset + piece->bit_size)
			return piece;
	}
	return NULL;
}

/* Reads some of the bits from `start` on and says how many; never a byte without any of them. */
static const struct term *read_some(const struct piece *piece, uint64_t start, unsigned *bits)
{
	if (!piece->in_memory) {
		if (start + *bits > 64 && piece->term->kind != TERM_UNKNOWN)
			return term_unknown(piece->term->pool, optimised_out);
		return term_with(OPERATION_SHIFT_RIGHT, piece->term, start);
	}

	unsigned shift = start % 8;
	unsigned size = 8;
	while (size > (shift + *bits + 7) / 8)
		size /= 2;
	*bits = MIN(*bits, 8 * size - shift);
	return term_with(OPERATION_SHIFT_RIGHT,
			 term_load(term_add(piece->term, start / 8), size, piece->in_user_memory),
			 shift);
}

const struct term *place_read(struct place place, uint64_t bit_offset, unsigned bit_size)
{
	struct pool *pool = place.pieces[0].term->pool;
	const struct term *result = term_constant(pool, 0);

	for (unsigned done = 0; done < bit_size;) {
		const struct piece *piece = place_piece(place, bit_offset + done, 1);

		if (!piece)
			return term_unknown(pool, optimised_out);

		uint64_t start = bit_offset + done - piece->bit_offset;
		unsigned bits = MIN(bit_size - done, piece->bit_size - start);
		const struct term *some = read_some(piece, start, &bits);
		some = term_with(OPERATION_SHIFT_LEFT, term_extend(some, bits, false), done);
		result = term_operate(OPERATION_OR, result, some);
		done += bits;
	}
	return result;
}
