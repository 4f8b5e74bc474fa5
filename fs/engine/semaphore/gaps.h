/*
 * A gap is a time in which a process ran without its semaphores. Readers get a notice of each, but
 * a busy machine could flood them, so beyond a few in a second they get only the number.
 */
#pragma once

#include "fs/engine/sideband/sideband_thread.h"

struct capture;

/* Where the notices go. `notify` returns false for one that is to be offered again later. */
struct notifier {
	bool (*notify)(void *data, const struct capture *capture, const char *text);
	void *data;
	const struct capture *capture;
};

struct gaps {
	struct notifier to;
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
