/* The kernel's own counts of hits, before any filter, from kprobe_profile and uprobe_profile. */
#pragma once

#include "fs/engine/attach/dynamic_events.h"

struct hit_counts {
	uint64_t hits;
	uint64_t missed; /* that it could not handle */
};

/* Waits while any probe is being changed. If it returns false, the counts may be too low. */
bool hit_counts_read(const struct dynamic_events *dynamic_events, struct hit_counts *hit_counts);

/* The hits of each site of the plan, as a new array; 0 where they cannot be read. */
uint64_t *hit_counts_read_sites(const struct dynamic_events *dynamic_events);
