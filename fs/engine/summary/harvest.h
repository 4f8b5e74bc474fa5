/* The daemon's side of tables.h: empties the generations in turn. One thread at a time may. */
#pragma once

#include "fs/engine/summary/counts.h"
#include "fs/summary/count_taker.h"

/* Borrows the counts. */
struct harvest *harvest_new(struct counts *counts);
void harvest_free(struct harvest *harvest);
DEFINE_OWNED(harvest, harvest_free)

/* Opens the other generation, and keeps what was counted so far. Takes 10 ms at worst. */
void harvest_close(struct harvest *harvest);

/* The slot's key has been handed over. */
void harvest_name_slot(struct harvest *harvest, uint32_t slot);

/* Knows whether the key of a slot with a user stack was still right at that time. */
struct key_judge {
	bool (*is_outdated)(struct key_judge *judge, uint32_t slot, uint64_t time);
	void (*forget)(struct key_judge *judge, uint32_t first_slot, uint32_t slots);
};

/* Hands over what it has kept, but for the slots with no name yet. Only user stacks need a judge.
 */
void harvest_take(struct harvest *harvest, struct count_taker *taker, struct key_judge *judge);
