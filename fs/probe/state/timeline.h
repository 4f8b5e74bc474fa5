/* The events of all probes, merged in time order into one journal for as long as it has readers. */
#pragma once

#include "fs/probe/state/internal.h"

struct timeline {
	struct probe_set *set; /* never changes */

	struct lock lock; /* guards the rest, and the journal's subscribers */
	struct journal journal;
	GArray *inputs;
	bool has_ended;
};

struct timeline *timeline_new(struct probe_set *set);
void timeline_free(struct timeline *timeline);

/* The caller of any of these holds no probe's `lock`. The first five take the timeline's. */

/* A probe has been installed, or its stream has ended. */
void timeline_add(struct timeline *timeline, struct probe *probe);
void timeline_remove(struct timeline *timeline, struct probe *probe);

/* Merges as far as every probe's stream is complete, and wakes the readers. */
void timeline_merge(struct timeline *timeline);

/* Whether a reader is near enough the end to want more. */
bool timeline_is_followed(struct timeline *timeline);

/* No probe is left, and none will come. */
void timeline_end(struct timeline *timeline);

/* These need the timeline's lock. */

/* It is about to have its first reader, or has lost its last. */
void timeline_open(struct timeline *timeline);
void timeline_close(struct timeline *timeline);

/* Takes in all that has happened to any probe. */
void timeline_catch_up(struct timeline *timeline);
