/* The row key of each slot in which a capture counts, in bounded memory. Start it zeroed. */
#pragma once

#include "fs/summary/row_key.h"

struct slot_keys {
	GHashTable *by_slot; /* struct row_key; NULL until the first */
	GHashTable *uses;    /* by each of those: how many slots have it */
	size_t bytes;	     /* of the keys */
};

void slot_keys_destroy(struct slot_keys *keys);

/* The event is the slot's first. Slots whose keys have the same text share one. */
void slot_keys_add(struct slot_keys *keys, uint32_t slot, const struct aggregation *aggregation,
		   const struct event *event);

/* NULL if there was no room for it. */
struct row_key *slot_keys_find(const struct slot_keys *keys, uint32_t slot);

void slot_keys_forget(struct slot_keys *keys, uint32_t first_slot, uint32_t slots);
