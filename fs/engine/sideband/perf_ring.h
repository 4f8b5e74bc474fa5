/* One CPU's perf ring, and the events that write to it. */
#pragma once

#include "fs/engine/common/perf_open.h"
#include "fs/engine/common/supervisor_call.h"

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The order in which a sample gives these is fixed by the kernel. */
struct perf_sample {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
	uint64_t source; /* the event that was opened, also where a child inherited it */
	uint64_t period;
	uint64_t rest[]; /* the call chain if asked for, then the raw record */
};

/* What ends every other kind of record. */
struct perf_trailer {
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
	uint64_t source;
};

struct perf_ring {
	struct supervisor_link *supervisor;   /* opens and closes `events` */
	struct lease *lease;		      /* on the file that they probe, or NULL */
	struct perf_event_mmap_page *control; /* NULL for a CPU that was offline */
	const uint8_t *data;
	size_t size;
	uint64_t head; /* as last seen */
	uint64_t next;
	bool was_full;
	uint64_t lost;	    /* samples, as told so far */
	uint64_t unnoticed; /* those of them that the kernel's next notice will include */
	uint8_t *joined;    /* a record that wraps around the end */
	GArray *events;	    /* int: descriptors */

	/* Once the lease has closed the events: the samples that they had dropped by then. */
	_Atomic bool has_final_loss;
	uint64_t final_loss;
};

/* What every event of a ring must agree on. */
struct perf_event_attr perf_ring_attributes(uint32_t type, uint64_t config);

/* These return a descriptor, or -1 with errno set. The ring keeps the one that is added. */
int perf_ring_open(struct perf_ring *ring, struct perf_event_attr *owner, int cpu, size_t size);
int perf_ring_add(struct perf_ring *ring, int owner, struct perf_event_attr *event, pid_t target,
		  int cpu, unsigned long flags);

/* These have each sample send this process the signal; with 0, none. */
bool perf_signal_each(int event, int signal);
bool perf_ring_signal_each(const struct perf_ring *ring, int signal);

void perf_ring_close(struct perf_ring *ring);

/* The next record, valid until the next call, or NULL. */
const struct perf_event_header *perf_ring_next(struct perf_ring *ring);

/*
 * How many samples were dropped just here, each told once: at the kernel's notice of `noticed`
 * records, and when there is no next record. The notice comes only with a later record, if ever.
 */
uint64_t perf_ring_lost_at_notice(struct perf_ring *ring, uint64_t noticed);
uint64_t perf_ring_lost_at_end(struct perf_ring *ring);
