/*
 * A function's wrappers and variants run one another, so one call can pass several of its copies.
 * It is counted in the out-of-line one that holds the function's body, if there is one.
 */
#pragma once

#include "resolver/site/position.h"

/* Marks the out-of-line forwarders, and the instances that only continue the copy around them. */
void forwarding_mark(GArray *copies);

/* Whether an inlined copy only leads to another of `copies`. It is slow, so it is asked late. */
bool inlined_forwards(struct survey *survey, GArray *copies, const struct copy *copy);

/* Like positions_of_return, for any copy. */
bool positions_of_end(struct survey *survey, const struct copy *copy, GError **error);

/* Given an inlined copy's positions, from `first` on, adds or notes those in its host's thunks. */
bool positions_in_thunks(struct survey *survey, const struct copy *copy, size_t first,
			 GError **error);

/* Whether every way through a function passes a step that is marked as a site. */
bool always_passes(const struct flow *flow, const uint8_t *marks);
