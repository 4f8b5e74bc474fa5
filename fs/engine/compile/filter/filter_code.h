/*
 * Compiles a filter, so that a hit that it rejects sends nothing. fs/filter/filter.c defines what a
 * filter means, and judges every event again: the program rejects only what that would.
 */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/filter/filter.h"

/* For all the sites at one address together. */
#define MOST_FILTER_INSTRUCTIONS 4000

enum filter_share {
	FILTER_IN_DAEMON,
	FILTER_PARTLY_IN_KERNEL,
	FILTER_IN_KERNEL,
};

/*
 * For a site that makes events, once the scratch has its header and values, and at the end of a
 * call or a span also `begin`. It spoils what follows the values there, so the stack has to come
 * later. `clock_offset` is the engine's. Returns how much of the filter the code applies.
 */
enum filter_share emit_filter(struct code *code, const struct filter *filter,
			      const struct site_layout *site, int64_t clock_offset,
			      struct label rejected);
