/*
 * Percentiles need the distribution of the values, in bounded memory. So each power of two is cut
 * into 64 buckets, and a bucket's middle is within 1% of any value in it. Programs in the kernel
 * and the daemon number the buckets alike, in the order of their values.
 */
#pragma once

#include <stdint.h>

#define BUCKET_PRECISION 6 /* each power of two is cut into 2^this buckets */
#define BUCKETS_PER_POWER (1U << BUCKET_PRECISION)

/* So many hold the magnitudes up to UINT64_MAX. They lie on both sides of the bucket of 0. */
#define MAGNITUDE_BUCKETS ((64 - BUCKET_PRECISION + 1) << BUCKET_PRECISION)
#define BUCKET_OF_ZERO MAGNITUDE_BUCKETS
#define BUCKETS (2 * MAGNITUDE_BUCKETS)

static inline unsigned bit_length(uint64_t number)
{
	return number ? 64 - __builtin_clzll(number) : 0;
}

/* For a value of 64 bits, signed or not. */
static inline unsigned bucket_of(__int128 value)
{
	uint64_t magnitude = value < 0 ? -value : value;
	unsigned shift = bit_length(magnitude >> (BUCKET_PRECISION + 1));
	unsigned distance = shift * BUCKETS_PER_POWER + (magnitude >> shift);

	return value < 0 ? BUCKET_OF_ZERO - distance : BUCKET_OF_ZERO + distance;
}

static inline __int128 bucket_middle(unsigned bucket)
{
	unsigned distance =
		bucket < BUCKET_OF_ZERO ? BUCKET_OF_ZERO - bucket : bucket - BUCKET_OF_ZERO;
	unsigned shift = distance < BUCKETS_PER_POWER ? 0 : distance / BUCKETS_PER_POWER - 1;
	__int128 middle = ((uint64_t)(distance - shift * BUCKETS_PER_POWER) << shift) +
			  (UINT64_C(1) << shift) / 2;

	return bucket < BUCKET_OF_ZERO ? -middle : middle;
}
