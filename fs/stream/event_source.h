/*
 * Makes events of the records of one capture. A change of settings gives a probe a new capture, and
 * so a new source, while its stream goes on.
 */
#pragma once

#include "fs/engine/engine.h"
#include "fs/filter/filter.h"
#include "fs/stream/journal.h"
#include "fs/stream/slot_keys.h"

/* Whoever opens the capture fills in the first four. */
struct event_source {
	struct capture *capture; /* borrowed, and only read from */
	struct event_layout *layout;
	struct filter *filter; /* or NULL */
	struct aggregation *aggregation;
	struct slot_keys slot_keys;
	struct graphs *graphs; /* made for the first RECORD_GRAPH */
	uint64_t missed;       /* these two as the capture last gave them */
	uint64_t unpaired;
};

/* Frees all that it points to, but for the capture. */
void event_source_destroy(struct event_source *source);

static inline const struct site *event_source_site(const struct event_source *source,
						   const struct record *hit)
{
	return source->layout->sites[hit->hit.site].site;
}

/*
 * Builds a hit's event in the journal, and leaves it uncommitted. NULL if the filter rejects it,
 * which judges only a RECORD_HIT here.
 */
struct event *event_source_build(const struct event_source *source, const struct record *record,
				 struct journal *journal);
