/* The text of `rate`, for as long as it has readers: each second's rows, a second at a time. */
#pragma once

#include "fs/stream/journal.h"
#include "fs/summary/summary.h"

struct rate {
	struct journal journal; /* has no events, and its lines are in the view for text */
	uint64_t began;		/* the current second, at the earliest */
	uint64_t due;		/* when that is to end */
};

/* The kernel's counts were closed at some moment between these times. */
struct closing {
	uint64_t earliest;
	uint64_t latest;
};

/* The first second begins at `closing`, and the summary must hold all that came before. */
struct rate *rate_new(struct summary *summary, size_t history, struct closing closing);
void rate_free(struct rate *rate, struct summary *summary);

/* The same for the next second, after giving the rows of this one. */
void rate_end_second(struct rate *rate, struct summary *summary, struct closing closing);
