/* The ring of one perf event. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct perf_ring {
	struct perf_event_mmap_page *control; /* NULL unless it is open */
	const uint8_t *data;
	size_t size;
	uint64_t head; /* as last seen */
	uint64_t next;
	bool was_full;	 /* its reader clears this */
	uint8_t *joined; /* a record that wraps around the end */
};

/* Sets errno on failure. */
bool perf_ring_open(struct perf_ring *ring, int event, size_t size);
void perf_ring_close(struct perf_ring *ring);

/* The next record, valid until the next call, or NULL. */
const struct perf_event_header *perf_ring_next(struct perf_ring *ring);
