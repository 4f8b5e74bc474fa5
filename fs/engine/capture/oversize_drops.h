/*
 * The kernel drops a record that is larger than a page, and counts that nowhere. This finds those
 * hits by subtraction: the probes have counted them, but no filter has rejected them and no ring
 * has taken them.
 *
 * The counters cannot be read at one moment, so the result is exact only when the probe is quiet.
 * Otherwise it errs on the low side, and catches up later.
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/ring/instance.h"

/* Long enough for a hit that was under way to have been recorded. */
#define SECOND_LOOK_US 50000

/* It changes under the lock of the events' lease. */
struct oversize_drops {
	const struct dynamic_events *dynamic_events;
	const struct instance *instance;
	bool is_running;
	unsigned counters; /* how many of the events have one */
	int64_t baseline;  /* the hits that were unaccounted for at the start */
	uint64_t dropped;
};

/* Call it once the events are enabled. False if their drops cannot be counted on this kernel. */
bool oversize_drops_start(struct oversize_drops *drops);

/* Returns the hits dropped while it has been running. Waits on the kernel. */
uint64_t oversize_drops_update(struct oversize_drops *drops);

/* Call it before the events are disabled. */
void oversize_drops_stop(struct oversize_drops *drops);

/* The same, if it keeps the events armed, for one who holds the lease's lock. False if it still
 * does. */
bool oversize_drops_withdraw(struct oversize_drops *drops);
