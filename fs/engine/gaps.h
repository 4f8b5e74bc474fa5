/* The notices about processes that ran without their semaphores: a few a second, and then a sum. */
#pragma once

#include "fs/engine/sideband_thread.h"

struct gaps {
	const struct sideband_thread *sideband_thread;
	const struct capture *capture;
	GQueue untold;	    /* char */
	uint64_t next_sum;  /* when the current second ends */
	unsigned in_second; /* how many gaps it has had */
};

/* Completes "gap: ". */
void gaps_add(struct gaps *gaps, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Gives out the notices, and returns when to do so again, or NEVER. */
uint64_t gaps_tell(struct gaps *gaps);

/* Gives out all that is left. */
void gaps_end(struct gaps *gaps);
