/* The kernel's own counts for a definition's kprobes or uprobes, taken before any filter. */
#pragma once

#include "fs/probe/definition.h"

struct profile {
	uint64_t hits;
	uint64_t missed; /* that it could not handle */
};

/* Waits while any probe is being changed. */
bool profile_read(const struct definition *definition, struct profile *profile);

/* The hits of each site of the plan, as a new array; 0 where they cannot be read. */
uint64_t *profile_read_sites(const struct definition *definition);
