/*
 * Makes events of the records of one capture. A change of settings gives a probe a new capture, and
 * so a new source, while its stream goes on.
 */
#pragma once

#include "fs/engine/engine.h"
#include "fs/filter/filter.h"
#include "fs/stream/breakpoints.h"
#include "fs/stream/calls/calls.h"
#include "fs/stream/journal.h"

/* Whoever opens the capture fills in the first five. */
struct event_source {
	struct capture *capture; /* borrowed, and only read from */
	struct event_layout *layout;
	struct filter *filter;		 /* or NULL */
	struct breakpoints *breakpoints; /* NULL where each hit belongs to a call */
	struct calls calls;
	uint8_t *scratch; /* for the values of a hit that may make no event */
	size_t scratch_size;
	uint64_t missed; /* these two as reported so far */
	uint64_t dropped;
};

/* Frees all that it points to, but for the capture. */
void event_source_destroy(struct event_source *source);

static inline const struct site *event_source_site(const struct event_source *source,
						   const struct record *hit)
{
	return source->layout->sites[hit->site].site;
}

/*
 * Builds the event that a hit is for one site of the plan, in the journal and uncommitted. NULL if
 * there is none, or it is filtered. `is_of_call` is as for calls_take; it can be relied on only if
 * the source has `breakpoints`.
 */
struct event *event_source_build(struct event_source *source, const struct record *record,
				 unsigned site, struct journal *journal, bool *is_of_call);
