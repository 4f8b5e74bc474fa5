/* Makes locations, and reads a run of bits from one as a single term, across pieces if need be. */
#include "resolver/value/location/location.h"

#include <string.h>

#define MAX_CONSTANT_WORDS 32

const char optimised_out[] = "it is optimised out here";

struct location location_of_pieces(struct arena *arena, const struct piece *pieces, unsigned count)
{
	return (struct location){count, arena_copy(arena, pieces, count * sizeof(*pieces))};
}

struct location location_in_memory(const struct term *address, bool in_user_memory)
{
	struct piece piece = {.bit_size = LOCATION_MAX_BITS,
			      .in_memory = true,
			      .in_user_memory = in_user_memory,
			      .term = address};

	return location_of_pieces(address->arena, &piece, 1);
}

struct location location_of_term(const struct term *term)
{
	return location_of_pieces(term->arena, &(struct piece){.bit_size = 64, .term = term}, 1);
}

struct location location_unknown(struct arena *arena, const char *why)
{
	return location_in_memory(term_unknown(arena, why), false);
}

struct location location_of_bytes(struct arena *arena, const unsigned char *bytes, size_t size)
{
	struct piece pieces[MAX_CONSTANT_WORDS];
	unsigned count = 0;

	for (size_t at = 0; at < size && count < G_N_ELEMENTS(pieces); at += sizeof(uint64_t)) {
		size_t length = MIN(size - at, sizeof(uint64_t));
		uint64_t word = 0;

		memcpy(&word, bytes + at, length);
		pieces[count++] =
			(struct piece){.bit_offset = 8 * at,
				       .bit_size = 8 * length,
				       .term = term_constant(arena, GUINT64_FROM_LE(word))};
	}
	return count ? location_of_pieces(arena, pieces, count)
		     : location_unknown(arena, optimised_out);
}

bool location_is_known(struct location location)
{
	for (unsigned i = 0; i < location.count; i++)
		if (location.pieces[i].term->kind != TERM_UNKNOWN || location.pieces[i].pointee)
			return true;
	return false;
}

bool location_uses(struct location location, uint64_t register_number)
{
	for (unsigned i = 0; i < location.count; i++)
		if (term_uses_register(location.pieces[i].term, register_number))
			return true;
	return false;
}

const struct piece *location_piece(struct location location, uint64_t bit_offset, uint64_t bit_size)
{
	for (unsigned i = 0; i < location.count; i++) {
		const struct piece *piece = &location.pieces[i];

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
			return term_unknown(piece->term->arena, optimised_out);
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

const struct term *location_read(struct location location, uint64_t bit_offset, unsigned bit_size)
{
	struct arena *arena = location.pieces[0].term->arena;
	const struct term *result = term_constant(arena, 0);

	for (unsigned done = 0; done < bit_size;) {
		const struct piece *piece = location_piece(location, bit_offset + done, 1);

		if (!piece)
			return term_unknown(arena, optimised_out);

		uint64_t start = bit_offset + done - piece->bit_offset;
		unsigned bits = MIN(bit_size - done, piece->bit_size - start);
		const struct term *some = read_some(piece, start, &bits);
		some = term_with(OPERATION_SHIFT_LEFT, term_extend(some, bits, false), done);
		result = term_operate(OPERATION_OR, result, some);
		done += bits;
	}
	return result;
}
