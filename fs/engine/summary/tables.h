/*
 * What a probe's programs and the daemon share for counting.
 *
 * A key's totals are in a slot, and each of its buckets is a cell. Both lie in open-addressed
 * tables, from which nothing is deleted. To claim a place, a program adds 1 to its `claims`, and
 * has won if it then reads 1. That needs no atomic operation that Linux 5.10 lacks. If two collide,
 * the place may stay unused, and a key may get several: the daemon merges those by their text.
 *
 * Without keys there are no slots. Each CPU has totals of its own, and the buckets are an array.
 *
 * All of this exists twice. Programs write to the open generation, while the daemon empties the
 * other.
 */
#pragma once

#include "fs/engine/ring/shared.h"
#include "fs/summary/buckets.h"

#define GENERATIONS 2

/* In each generation. Linux 5.10 allows a map's element 4 MiB, which the slots fill. */
#define SLOT_BITS 15
#define SLOTS (1U << SLOT_BITS)
#define CELL_BITS 16
#define CELLS (1U << CELL_BITS)

#define KEY_RING_SIZE ((size_t)4 << 20)

enum number_kind {
	NUMBER_NONE,
	NUMBER_UNSIGNED,
	NUMBER_SIGNED,
};

/* Of numbers of one kind. A number's rank is its place among all of that kind, from 0. */
struct sums {
	_Atomic uint64_t low; /* the sum is high * 2^64 + low, with both words signed */
	_Atomic uint64_t high;
	_Atomic uint64_t greatest; /* the highest rank */
	_Atomic uint64_t least;	   /* the lowest, inverted, so that it too grows from 0 */
};

/* Without a value, it ends before `sums`. */
struct slot {
	_Atomic uint32_t claims;
	uint32_t kind;		    /* enum number_kind, of all its hits */
	_Atomic uint64_t hash;	    /* 0 until its key has been sent */
	_Atomic uint64_t valueless; /* hits; the others are counted by their cells alone */
	_Atomic uint64_t latest;    /* the time of a hit, if the key has a user stack */
	struct sums sums;
};

struct cell {
	_Atomic uint32_t claims;
	_Atomic uint32_t tag; /* the slot's number, and then BUCKET_BITS of the bucket's; or 0 */
	_Atomic uint64_t count;
};

#define BUCKET_BITS 13
_Static_assert(BUCKETS <= 1U << BUCKET_BITS, "a tag has room for any bucket");

struct keyless_totals {
	_Atomic uint64_t valueless;
	struct sums sums[2]; /* by enum number_kind, less 1 */
};

/*
 * `writers` has the open generation in its top bit, and below that how many programs are at work
 * in each. They share a word because on any machine all CPUs see the changes of one word in the
 * same order: if a program adds itself and then finds its generation open, the daemon will see it.
 */
#define WRITER_BITS 24
#define OPEN_GENERATION_BIT 63

struct cpu_counts {
	_Alignas(128) _Atomic uint64_t writers;
	struct keyless_totals keyless[GENERATIONS];
};

enum output_flag {
	OUTPUT_COUNTS = 1,
	OUTPUT_SENDS = 2,
};

struct generation_use {
	_Atomic uint64_t slots;
	_Atomic uint64_t cells;
	_Atomic uint64_t early_hits;
};

/* The cells follow it; or the buckets, by CPU and then by generation. */
struct counts_shared {
	/* Each hit reads these, and few write them. */
	_Atomic uint64_t output; /* enum output_flag */
	_Atomic uint64_t is_due;
	_Atomic uint64_t owes_bell;
	_Atomic uint64_t deadline; /* by the kernel's clock */

	_Alignas(128) _Atomic uint64_t lost;
	struct generation_use use[GENERATIONS];

	struct ring_state keys; /* its `refused` stays 0 */
	struct cpu_counts cpus[];
};
