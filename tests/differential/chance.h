/* Random choices, which follow from the seed given to g_random_set_seed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

static inline unsigned below(unsigned limit)
{
	return g_random_int_range(0, (int32_t)limit);
}

static inline bool one_in(unsigned count)
{
	return below(count) == 0;
}

#define ANY_OF(array) ((array)[below(G_N_ELEMENTS(array))])

static inline uint64_t any_bits(void)
{
	uint64_t high = g_random_int();

	return high << 32 | g_random_int();
}

/* Mostly one at or next to an edge of some type. */
static inline uint64_t any_number(void)
{
	static const unsigned edges[] = {0, 1, 3, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63};
	uint64_t number = 1ULL << ANY_OF(edges);

	if (one_in(4))
		number = any_bits();
	if (one_in(4))
		number >>= below(64);
	number += below(3) - 1ULL;
	return one_in(4) ? -number : number;
}
