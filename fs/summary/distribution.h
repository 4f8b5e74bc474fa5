/* How many values fell in each bucket. Most keys use few buckets, so only those take memory. */
#pragma once

#include "fs/summary/buckets.h"
#include "fs/summary/totals.h"

#include <stdbool.h>

/* Start it zeroed. */
struct distribution {
	struct bucket_count {
		uint64_t count;
		unsigned bucket;
	} * counts; /* in the order of the buckets */
	unsigned length;
	bool is_given_up; /* for lack of memory, so it has no counts */
};

/* Returns whether that has made it longer. */
bool distribution_add(struct distribution *distribution, unsigned bucket, uint64_t count);
struct distribution distribution_copy(const struct distribution *distribution);
void distribution_clear(struct distribution *distribution);

/* For one that has counts. `totals` are those of the same values. */
__int128 distribution_percentile(const struct distribution *distribution,
				 const struct totals *totals, unsigned percent);

/* The values of one sign whose magnitudes have the same number of bits. */
struct power_range {
	__int128 min;
	__int128 max;
	uint64_t count;
};

/* A struct power_range for each from its first value to its last, empty ones too. */
GArray *distribution_powers(const struct distribution *distribution);
