/* A made-up probe, so that events can be built and read without a kernel. */
#pragma once

#include "fs/engine/compile/filter/filter_code.h"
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

/* A source without a capture. It takes the layout. */
struct event_source *sample_source_new(struct event_layout *layout);
void sample_source_free(struct event_source *source);
DEFINE_OWNED(event_source, sample_source_free)

/* That of the made-up probe. A call shows `n` at site 0, its beginning, and `colour` at site 1. */
struct event_source *sample_source(bool is_call);

/* Compiles the source's filter for a site that makes events, and says how much of it that took. */
enum filter_share sample_filter_share(const struct event_source *source, unsigned site);

/*
 * Compiles all the formulas of a plan, for no kernel. Returns the most instructions that one site's
 * values take, or 0 if the engine would refuse the plan.
 */
unsigned sample_compile(const struct plan *plan);

/* Adds the event of a hit at a site that makes some; returns it, or NULL if it is filtered. */
const struct event *sample_add(struct event_source *source, unsigned site,
			       const struct sample *sample, struct journal *journal);

/* All that a new reader gets. */
char *sample_read(struct journal *journal, enum encoding encoding);
