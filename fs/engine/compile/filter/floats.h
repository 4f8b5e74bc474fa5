/*
 * BPF has no floating point. But an IEEE number's bits, without the sign, are in the order of the
 * magnitudes. So a float's "rank", which is those bits with the sign put back as an integer's,
 * compares as the float does. Both zeros have rank 0, and a NaN lies beyond the infinities.
 */
#pragma once

#include "fs/engine/compile/filter/side.h"

/* `size` is 4 or 8 bytes throughout. */
int64_t rank_of_infinity(unsigned size);
uint64_t bits_of_rank(int64_t rank, unsigned size);

/*
 * Loads the rank of any number, once it is converted as in C to a double and then to that size.
 * Jumps for a NaN. `to` is R8 or R9, and the other is kept.
 */
void emit_rank(struct code *code, const struct side *side, unsigned size, enum bpf_register to,
	       struct label not_a_number);
