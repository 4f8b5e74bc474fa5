/*
 * What a probe's programs and its reader share.
 *
 * A wake-up costs more than a record, so records are written without one. The reader sets a
 * threshold for each ring and then looks at the ring; a program writes its record and then looks at
 * the threshold. So one of them sees that it has been passed. A program takes the threshold away
 * before it wakes the reader, so a probe on the path of the wake-up cannot cause another.
 *
 * The kernel wakes a reader only for a new record, and the ring may be full by then. So wake-ups
 * are empty records in a ring of their own, the bell.
 */
#pragma once

#include "fs/engine/ring/budget.h"
#include "fs/engine/ring/ring.h"

#define NO_THRESHOLD (-1)
#define CPU_TABLE_SIZE 1024 /* CPUs past that go by the remainder */

/* Each has a cache line to itself. */
struct ring_state {
	_Alignas(128) _Atomic uint64_t refused; /* the records that found no room, or no lock */
	_Atomic uint64_t uncounted; /* those of them that the kernel's summary lacks too */
	_Atomic uint64_t threshold; /* the producer's position at which to wake the reader */
};

struct rings_shared {
	struct ring_state states[MOST_RINGS];
	uint8_t ring_of_cpu[CPU_TABLE_SIZE];
};

struct rings {
	struct engine *engine;
	struct ring_share share;
	struct map *map; /* of a struct rings_shared */
	struct ring bell;
	struct ring each[];
};

static inline struct rings_shared *rings_shared(const struct rings *rings)
{
	return (struct rings_shared *)rings->map->memory;
}
