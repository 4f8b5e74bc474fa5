#include "fs/engine/sideband/perf_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_RECORD ((size_t)1 << 16)
#define ROOM_FOR_A_REPORT ((size_t)8 << 10) /* one with a path of PATH_MAX */

bool perf_ring_open(struct perf_ring *ring, int event, size_t size)
{
	size_t page = getpagesize();

	size = MAX(size, page);
	uint8_t *map = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	if (map == MAP_FAILED)
		return false;
	*ring = (struct perf_ring){(struct perf_event_mmap_page *)map, map + page, .size = size};
	return true;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (!ring->control)
		return;
	munmap(ring->control, getpagesize() + ring->size);
	g_free(ring->joined);
	ring->control = NULL;
}

/* Gives what has been read back to the kernel, and sees whether it ran out of room meanwhile. */
static void catch_up(struct perf_ring *ring)
{
	uint64_t tail = ring->control->data_tail;

	__atomic_store_n(&ring->control->data_tail, ring->next, __ATOMIC_SEQ_CST);
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST);
	if (ring->head - tail + ROOM_FOR_A_REPORT > ring->size)
		ring->was_full = true;
}

const struct perf_event_header *perf_ring_next(struct perf_ring *ring)
{
	if (!ring->control)
		return NULL;
	if (ring->next == ring->head || ring->next - ring->control->data_tail > ring->size / 16)
		catch_up(ring);
	if (ring->next == ring->head)
		return NULL;

	size_t offset = ring->next & (ring->size - 1);
	size_t before_end = ring->size - offset;
	const struct perf_event_header *header =
		(const struct perf_event_header *)(ring->data + offset);
	ring->next += header->size;
	if (header->size <= before_end)
		return header;
	if (!ring->joined)
		ring->joined = g_malloc(LARGEST_RECORD);
	memcpy(mempcpy(ring->joined, header, before_end), ring->data, header->size - before_end);
	return (const struct perf_event_header *)ring->joined;
}
