/* A made-up probe, so that events can be built and read without a kernel. */
#pragma once

#include "fs/engine/compile/lower.h"
#include "fs/engine/compile/slot.h"
#include "fs/stream/event_source.h"

/* The fields are n:s32 u:u64 p:pointer colour:enum text:string, and m:s32 behind the pointer. */
struct sample {
	uint64_t time;
	uint32_t tid;
	const char *comm;
	int32_t n;
	uint64_t u;
	uint64_t p;
	uint32_t colour;
	const char *text; /* NULL for one that faulted */
	int32_t m;
};

/* A source whose capture has nothing in the kernel, and can only write values. */
struct event_source *sample_source_new(struct lowered_plan *lowered, const struct layout *layouts,
				       struct event_layout *layout);
void sample_source_free(struct event_source *source);
DEFINE_OWNED(event_source, sample_source_free)

/* That of the made-up probe. A call has sites 0 and 1, and takes `u` as its frame. */
struct event_source *sample_source(bool is_call);

/* The share of the source's filter that the kernel would get at a site, or NULL. */
char *sample_kernel_filter(const struct event_source *source, unsigned site);

/* Adds the event that a hit gives to the journal; returns it, or NULL if it gives none. */
const struct event *sample_add(struct event_source *source, unsigned site,
			       const struct sample *sample, struct journal *journal);

/* All that a new reader gets. */
char *sample_read(struct journal *journal, enum encoding encoding);
