/*
 * A location says where each bit of a variable is at one site.
 *
 * An optimised variable need not be all in one place. Half of a struct may be in a register, a
 * quarter on the stack and the rest gone; or the variable may be stored nowhere, yet be computable
 * from others. So a location is a list of pieces, as in DWARF. Each piece has a term, which gives
 * either the bits or their address.
 */
#pragma once

#include "resolver/plan/term.h"
#include "resolver/value/type/type.h"

/* The size of a piece that goes on as far as any type does. */
#define LOCATION_MAX_BITS TYPE_MAX_BITS

struct location;

struct piece {
	uint64_t bit_offset;
	uint64_t bit_size;
	bool in_memory; /* `term` is the address of the bits, not the bits */
	bool in_user_memory;
	const struct term *term;

	/* A pointer that the compiler did away with may still have something that it points to. */
	Dwarf_Die *pointee_die;
	const struct location *pointee; /* where that variable is */
	uint64_t pointee_offset;
};

/* It has at least one piece. Bits that no piece covers are optimised out. */
struct location {
	unsigned count;
	const struct piece *pieces;
};

extern const char optimised_out[];

struct location location_of_pieces(struct arena *arena, const struct piece *pieces, unsigned count);
struct location location_in_memory(const struct term *address, bool in_user_memory);
struct location location_of_term(const struct term *term);
struct location location_unknown(struct arena *arena, const char *why);

/* Bytes that the debug information holds itself. */
struct location location_of_bytes(struct arena *arena, const unsigned char *bytes, size_t size);

/* Whether any of it can be read. */
bool location_is_known(struct location location);

bool location_uses(struct location location, uint64_t register_number);

/* The piece that holds all of these bits, or NULL. */
const struct piece *location_piece(struct location location, uint64_t bit_offset,
				   uint64_t bit_size);

/* Up to 64 bits, extended with zeros. */
const struct term *location_read(struct location location, uint64_t bit_offset, unsigned bit_size);
