/* The kernel's own counts for a definition's kprobes or uprobes, taken before any filter. */
#pragma once

#include "fs/probe/definition.h"

struct profile {
	uint64_t hits;
	uint64_t missed; /* that it could not handle */
};

/* Waits while any probe is being changed. */
bool profile_read(const struct definition *definition, struct profile *profile);
