/* A place says where each bit of a variable is at a site. */
#pragma once

#include "resolver/value/term.h"

/* Larger than any real object, and small enough that sums of bit offsets cannot overflow. */
#define PLACE_MAX_BITS (UINT64_C(1) << 48)

struct place;

struct piece {
	uint64_t bit_offset;
	uint64_t bit_size;
	bool in_memory; /* `term` is the address of the bits, not the bits */
	bool in_user_memory;
	const struct term *term;

	/* A pointer that the compiler did away with may still have something that it points to. */
	const struct place *pointee;
	uint64_t pointee_offset;
};

/* It has at least one piece. Bits that no piece covers are optimised out. */
struct place {
	unsigned count;
	const struct piece *pieces;
};

extern const char optimised_out[];

struct place place_of_pieces(struct pool *pool, const struct piece *pieces, unsigned count);
struct place place_in_memory(const struct term *address, bool in_user_memory);
struct place place_of_term(const struct term *term);
struct place place_unknown(struct pool *pool, const char *why);

/* Whether any of it can be read. */
bool place_is_known(struct place place);

bool place_uses(struct place place, const char *register_name);

/* The piece that holds all of these bits, or NULL. */
const struct piece *place_piece(struct place place, uint64_t bit_offset, uint64_t bit_size);

/* Up to 64 bits, extended with zeros. */
const struct term *place_read(struct place place, uint64_t bit_offset, unsigned bit_size);
