/* The events of many streams, merged in time order into one journal. */
#pragma once

#include "fs/stream/stream.h"

struct timeline {
	struct journal journal;
	GArray *inputs;
};

void timeline_init(struct timeline *timeline, size_t history);
void timeline_destroy(struct timeline *timeline);

/* Follows a stream from now on, until it is removed. */
void timeline_add(struct timeline *timeline, struct stream *stream);
void timeline_remove(struct timeline *timeline, struct stream *stream);

/* Merges as far as every stream is complete. */
void timeline_merge(struct timeline *timeline);
