/* Shares out the memory and the mappings that the rings of all captures may take together. */
#pragma once

#include "fs/engine/common/state.h"

/* A program can name 64 maps, and needs some for other things. */
#define MOST_RINGS 32

/* Each takes two of a process's 65,530 mappings, by the default of vm.max_map_count. */
#define MOST_RINGS_IN_ALL 16384

/* One capture's rings. */
struct ring_share {
	unsigned count; /* 0 if there is no room */
	size_t size;	/* of each; a power of two */
};

/* What the machine and the mount's options allow, and what other captures have of it. */
struct ring_budget {
	size_t buffer; /* the size asked for, or 0 */
	size_t memory;
	size_t page;
	unsigned cpus; /* online */
	struct ring_usage used;
};

struct ring_share budget_choose(const struct ring_budget *budget);

/* Takes that from the engine's budget, for so many online CPUs. */
bool budget_reserve(struct engine *engine, unsigned cpus, struct ring_share *share, GError **error);
void budget_release(struct engine *engine, struct ring_share share);
