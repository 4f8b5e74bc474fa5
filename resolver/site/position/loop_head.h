/* Entries that are also the head of a loop. */
#pragma once

#include "resolver/site/position/position.h"

/* Whether an out-of-line copy gets back to its entry without being called. */
bool copy_starts_with_loop(struct position_set *set, const struct copy *copy);

/* An out-of-line entry, moved past any padding that takes no probe. */
struct position past_entry_padding(struct position_set *set, struct position entry);

/*
 * Adds an entry, and the positions that tell a loop's next pass from a call. In the flow of
 * `set->cache.outer` the entry is instruction `head`, and `edges` (int) lead back to it without a
 * new call. `edges` is NULL if the code could not be followed.
 */
bool position_set_add_entry(struct position_set *set, struct position position, int head,
			    const GArray *edges, GError **error);
