/* What some events add up to. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct totals {
	uint64_t count;
	uint64_t known; /* how many of those had a value; the rest is of those values */
	__int128 sum;
	__int128 min;
	__int128 max;
};

static inline void totals_add(struct totals *totals, const struct totals *more)
{
	if (more->known) {
		totals->min = totals->known ? MIN(totals->min, more->min) : more->min;
		totals->max = totals->known ? MAX(totals->max, more->max) : more->max;
	}
	totals->count += more->count;
	totals->known += more->known;
	totals->sum += more->sum;
}
