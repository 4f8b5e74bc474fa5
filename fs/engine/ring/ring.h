/*
 * One BPF ring buffer, mapped. Programs reserve room at the producer's position, and mark a record
 * as busy until it is written. They never pass the consumer's position. Both only grow.
 */
#pragma once

#include "fs/engine/bpf/map.h"

struct ring {
	struct map *map;
	size_t size;
	_Atomic unsigned long *consumer;
	const _Atomic unsigned long *producer;
	const uint8_t *data; /* mapped twice in a row, so no record wraps around */
};

/* `name` is as a map's. A ring that is zeroed, or has failed to open, can be closed. */
bool ring_open(struct ring *ring, const char *name, size_t size, GError **error);
void ring_close(struct ring *ring);

static inline const uint8_t *ring_record(const struct ring *ring, uint64_t position)
{
	return ring->data + (position & (ring->size - 1)) + BPF_RINGBUF_HDR_SZ;
}

/*
 * Of the record at a position before the producer's. While it is being written, has the busy bit
 * and returns false.
 */
static inline bool ring_record_size(const struct ring *ring, uint64_t position, uint32_t *size)
{
	*size = __atomic_load_n(
		(const uint32_t *)(ring_record(ring, position) - BPF_RINGBUF_HDR_SZ),
		__ATOMIC_ACQUIRE);
	return !(*size & BPF_RINGBUF_BUSY_BIT);
}

/*
 * Moves a position past whole records, up to the first that starts at or after `end`. Counts them.
 */
uint64_t ring_skip(const struct ring *ring, uint64_t *position, uint64_t end);
