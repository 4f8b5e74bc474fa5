/* A source is one set of a probe's settings at work in the kernel. Changing one makes a new source.
 */
#pragma once

#include "fs/probe/capture.h"
#include "fs/stream/breakpoints.h"
#include "fs/stream/filter.h"
#include "fs/stream/journal.h"
#include "fs/stream/loops.h"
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
	const bool *omitted; /* for each site of the plan, whether to leave it out; or NULL */
};

struct source {
	struct capture *capture;
	struct codec *codec;
	struct filter *filter;	 /* or NULL */
	struct pairing *pairing; /* for a call; else NULL */
	struct pairing *tails;	 /* the frames past a SITE_TAIL; NULL without such sites */
	/* When its last site was armed; UINT64_MAX while that goes on. */
	_Atomic uint64_t armed_at;
	struct loops *loops; /* or NULL */
	/* NULL where each hit belongs to a call. Else a record's site is one of these. */
	struct breakpoints *breakpoints;
	char *unseen;	   /* what the overhead guard has given up, as a sentence; or NULL */
	bool is_taken_out; /* that is everything, and the source is disarmed */
	uint64_t missed;   /* these two as reported so far */
	uint64_t dropped;
};

/* These two wait on the kernel. A source starts disarmed. */
struct source *source_open(struct tracer *tracer, const struct recipe *recipe, GError **error);
void source_free(struct source *source);
DEFINE_OWNED(source, source_free)

/* Waits on the kernel. When it returns, each call that begins is seen. */
bool source_arm(struct source *source, GError **error);

/*
 * Sites are switched one at a time, so a hit is not believed meanwhile. Suspend before disarming;
 * resume before arming again, once all earlier records have been taken.
 */
void source_suspend(struct source *source, uint64_t time);
void source_resume(struct source *source);

static inline const struct site *source_site(const struct source *source,
					     const struct record *record)
{
	return source->breakpoints ? source->breakpoints->installed->sites->pdata[record->site]
				   : source->codec->sites[record->site].site;
}

/*
 * Builds the event that a hit is for one site of the plan, in the journal and uncommitted. NULL if
 * there is none, or it is filtered. Sets `*is_of_call` if the hit belongs to a call of the site's
 * function, and so is not idle.
 */
struct event *source_event(struct source *source, const struct record *record, unsigned site,
			   struct journal *journal, bool *is_of_call);

/* Gives up what the lost records could have changed. */
void source_lose(struct source *source, const struct record *loss);

/* The events newly known to be lost. `loss` is the record that was just taken, if it was one. */
uint64_t source_take_lost(struct source *source, const struct record *loss);
