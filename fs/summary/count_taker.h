/* Receives what the kernel has counted. A slot stands for the key that its RECORD_KEY has. */
#pragma once

#include "fs/summary/totals.h"

struct count_taker {
	/* `slot` is NO_SLOT if there are no keys. */
	void (*add_totals)(struct count_taker *taker, uint32_t slot, const struct totals *totals);
	void (*add_bucket)(struct count_taker *taker, uint32_t slot, unsigned bucket,
			   uint64_t count);
	void (*add_lost)(struct count_taker *taker, uint64_t lost);

	/* These slots are free again, and their keys mean nothing. */
	void (*forget)(struct count_taker *taker, uint32_t first_slot, uint32_t slots);
};
