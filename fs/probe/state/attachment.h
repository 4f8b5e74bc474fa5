/*
 * An attachment is one set of a probe's settings at work: a capture in the kernel, and the source
 * that makes events of its records. Changing a setting makes a new one.
 */
#pragma once

#include "fs/probe/state/breakpoints.h"
#include "fs/probe/state/span_start.h"
#include "fs/stream/event_source.h"

/* Each member is counted or copied. */
struct settings {
	struct plan *plan;
	char *args;		  /* as they were written, so blank for the default fields */
	char *hidden;		  /* the other words that the plan was made for */
	struct span_start *start; /* or NULL */
	char *match;
	char *follow;
	char *filter;
	struct scope *scope;
	enum stack_kind stack;
	struct aggregation *aggregation; /* `by` and `value`, for that plan */
};

/* Those of a new probe. Takes over the plan, which has the default fields. */
struct settings settings_default(struct plan *plan, struct scope *scope);

struct settings settings_copy(const struct settings *settings);
void settings_clear(struct settings *settings);

/* The texts of these two. */
char *settings_by(const struct settings *settings);
const char *settings_value(const struct settings *settings);

/* All borrowed. */
struct attach_options {
	const struct settings *settings;
	struct lease *lease; /* on the plan's file, or NULL; it must outlast the attachment */
	struct target *target;
	const char *point;
	uint64_t probe;	     /* its number; or 0, and the event layout is told later */
	const bool *omitted; /* for each site of the plan, whether to leave it out; or NULL */
	struct resolver *resolver;
	capture_notify *notify;
	void *notify_data;
};

/* A point that has idle hits. */
struct guarded_point {
	struct capture *capture;
	struct breakpoints *breakpoints;
};

struct attachment {
	struct capture *capture;
	struct event_source source;	 /* which the stream borrows */
	struct guarded_point guarded[2]; /* of its own point and its start, those that are */
	unsigned guarded_count;
	uint64_t uprobe_cost; /* in ns, if those are in a program */
	char *unseen;	      /* what the overhead guard has given up, as a sentence; or NULL */
	bool is_taken_out;    /* that is everything, and the attachment is disarmed */
};

/* These two wait on the kernel. An attachment starts disarmed. */
struct attachment *attachment_open(struct engine *engine, const struct attach_options *options,
				   GError **error);
void attachment_free(struct attachment *attachment);
DEFINE_OWNED(attachment, attachment_free)
