/* The kernel's own counts of the hits of kprobes, from kprobe_profile. */
#pragma once

#include "fs/engine/attach/dynamic_events.h"

struct hit_counts {
	uint64_t hits;
	uint64_t missed; /* that it could not handle, and that are not among `hits` */
};

/*
 * A new array, with an entry for each of the `defined` probes of each event in turn; or NULL if the
 * counts cannot be read. Waits while any probe is being changed.
 */
struct hit_counts *hit_counts_read(const struct dynamic_events *dynamic_events);
