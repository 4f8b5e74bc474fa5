/* A source is one set of a probe's settings at work in the kernel. Changing one makes a new source.
 */
#pragma once

#include "fs/probe/capture.h"
#include "fs/stream/filter.h"
#include "fs/stream/journal.h"
#include "fs/stream/pairing.h"

/* All borrowed. */
struct recipe {
	struct plan *plan;
	struct lease *lease; /* on the plan's file, or NULL; it must outlast the source */
	struct target *target;
	const char *point;
	uint64_t probe; /* its number; or 0, and the codec is told later */
	const char *filter;
	struct scope *scope;
	enum stack_kind stack;
};

struct source {
	struct capture *capture;
	struct codec *codec;
	struct filter *filter;	 /* or NULL */
	struct pairing *pairing; /* for a call; else NULL */
	struct pairing *tails;	 /* the frames past a SITE_TAIL; NULL without such sites */
	GHashTable *looping; /* the threads past a SITE_LOOP, by copy; NULL without such sites */
	uint64_t missed;     /* these two as reported so far */
	uint64_t dropped;
};

/* These two wait on the kernel. A source starts disarmed. */
struct source *source_open(struct tracer *tracer, const struct recipe *recipe, GError **error);
void source_free(struct source *source);
DEFINE_OWNED(source, source_free)

static inline const struct site *source_site(const struct source *source,
					     const struct record *record)
{
	return source->codec->sites[record->site].site;
}

/* Builds the event of a hit in the journal, uncommitted. NULL if there is none, or it is filtered.
 */
struct event *source_event(struct source *source, const struct record *record,
			   struct journal *journal);
