#include "fs/engine/ring/ring.h"

#include "fs/system/kernel_error.h"

#include <sys/mman.h>

static void *map_pages(const struct ring *ring, size_t size, int protection, off_t offset)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, ring->map->descriptor, offset);

	if (memory == MAP_FAILED)
		return NULL;
	/* A child would keep the ring alive. */
	madvise(memory, size, MADV_DONTFORK);
	return memory;
}

bool ring_open(struct ring *ring, const char *name, size_t size, GError **error)
{
	size_t page = sysconf(_SC_PAGESIZE);
	struct map_shape shape = {.type = BPF_MAP_TYPE_RINGBUF, .entries = size};

	*ring = (struct ring){.map = map_new(name, shape, error), .size = size};
	if (!ring->map)
		return false;

	/* Only the consumer's page may be written. The data follows the producer's page. */
	ring->consumer = map_pages(ring, page, PROT_READ | PROT_WRITE, 0);
	if (ring->consumer)
		ring->producer = map_pages(ring, page + 2 * size, PROT_READ, (off_t)page);
	if (!ring->producer)
		return refuse_from_kernel(error, errno, "map a ring of %zu KiB", size >> 10);
	ring->data = (const uint8_t *)ring->producer + page;
	return true;
}

void ring_close(struct ring *ring)
{
	size_t page = sysconf(_SC_PAGESIZE);

	if (ring->producer)
		munmap((void *)ring->producer, page + 2 * ring->size);
	if (ring->consumer)
		munmap((void *)ring->consumer, page);
	g_clear_pointer(&ring->map, map_free);
}

uint64_t ring_skip(const struct ring *ring, uint64_t *position, uint64_t end)
{
	uint64_t count = 0;

	for (uint32_t size; *position < end && ring_record_size(ring, *position, &size); count++)
		*position += BPF_RINGBUF_HDR_SZ + size;
	return count;
}
