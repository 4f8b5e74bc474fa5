/* An attachment is one set of a probe's settings at work in the kernel. Changing one makes a new
 * attachment.
 */
#pragma once

#include "fs/engine/engine.h"
#include "fs/filter/filter.h"
#include "fs/stream/breakpoints.h"
#include "fs/stream/journal.h"
#include "fs/stream/loops.h"
#include "fs/stream/pairing.h"

/* All borrowed. */
struct attach_options {
	struct plan *plan;
	struct lease *lease; /* on the plan's file, or NULL; it must outlast the attachment */
	struct target *target;
	const char *point;
	uint64_t probe; /* its number; or 0, and the event layout is told later */
	const char *filter;
	struct scope *scope;
	enum stack_kind stack;
	const bool *omitted; /* for each site of the plan, whether to leave it out; or NULL */
	struct resolver *resolver;
	capture_notify *notify;
	void *notify_data;
};

struct attachment {
	struct capture *capture;
	struct event_layout *event_layout;
	struct filter *filter;	 /* or NULL */
	struct pairing *pairing; /* for a call; else NULL */
	struct pairing *tails;	 /* the frames past a SITE_TAIL; NULL without such sites */
	/* When its last site was armed; UINT64_MAX while that goes on. */
	_Atomic uint64_t armed_at;
	struct loops *loops; /* or NULL */
	/* NULL where each hit belongs to a call. */
	struct breakpoints *breakpoints;
	char *unseen;	   /* what the overhead guard has given up, as a sentence; or NULL */
	bool is_taken_out; /* that is everything, and the attachment is disarmed */
	uint64_t missed;   /* these two as reported so far */
	uint64_t dropped;
};

/* These two wait on the kernel. An attachment starts disarmed. */
struct attachment *attachment_open(struct engine *engine, const struct attach_options *options,
				   GError **error);
void attachment_free(struct attachment *attachment);
DEFINE_OWNED(attachment, attachment_free)

/* Waits on the kernel. When it returns, each call that begins is seen. */
bool attachment_arm(struct attachment *attachment, GError **error);

/*
 * Sites are switched one at a time, so a hit is not believed meanwhile. Suspend before disarming;
 * resume before arming again, once all earlier records have been taken.
 */
void attachment_suspend(struct attachment *attachment, uint64_t time);
void attachment_resume(struct attachment *attachment);

static inline const struct site *attachment_site(const struct attachment *attachment,
						 const struct record *record)
{
	return attachment->event_layout->sites[record->site].site;
}

/*
 * Builds the event that a hit is for one site of the plan, in the journal and uncommitted. NULL if
 * there is none, or it is filtered. Sets `*is_of_call` if the hit belongs to a call of the site's
 * function, and so is not idle.
 */
struct event *attachment_event(struct attachment *attachment, const struct record *record,
			       unsigned site, struct journal *journal, bool *is_of_call);

/* Gives up what the lost records could have changed. */
void attachment_lose(struct attachment *attachment, const struct record *loss);

/* The events newly known to be lost. `loss` is the record that was just taken, if it was one. */
uint64_t attachment_take_lost(struct attachment *attachment, const struct record *loss);
