/* What the two kinds of capture, ftrace and perf, have in common, and what each has to supply. */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/compile/convert.h"
#include "fs/engine/compile/sharing.h"
#include "fs/engine/semaphore/semaphores.h"
#include "fs/system/scope.h"

struct capture_kind {
	const char *name;
	/*
	 * A recorder keeps the newest records when full and signals the first one. The other kind
	 * keeps the oldest and signals only when filling up, so it has to be read all along.
	 */
	bool is_recorder;

	bool (*arm)(struct capture *capture, bool on, GError **error);
	/* Why an armed capture does not record all that it should, or NULL. */
	const char *(*fault)(struct capture *capture);
	/* Optional. These are as in struct unrecorded. */
	void (*count_unrecorded)(struct capture *capture, uint64_t *dropped, uint64_t *skipped);
	/*
	 * For the kind that is no recorder: has the next hit send `alarm`, or stops that.
	 * Later ones may too, which slows the target. Sets `is_asleep` if it can. Never waits.
	 */
	void (*sleep)(struct capture *capture, bool on);
	/* Replaces a CPU's record with its next, which is valid until the next call for that CPU.
	 */
	bool (*read)(struct capture *capture, unsigned cpu, struct record *record);
	/* Optional. Sees each record once, in time order; false drops it. */
	bool (*complete)(struct capture *capture, struct record *record);
	/* Lets go of the events, so that they can be deleted. */
	void (*close)(struct capture *capture);
	void (*free)(struct capture *capture);
};

struct capture_queue {
	int signal;	/* readable when records want reading, or -1 */
	bool is_absent; /* the CPU has never been online, and its signal means nothing */
	bool has_head;
	bool head_is_complete;
	struct record head;
};

struct capture {
	const struct capture_kind *kind;
	struct sharing *sharing;
	struct dynamic_events *dynamic_events; /* of the installed plan */
	GPtrArray *filters;	     /* the kernel's, for each site of that; NULL for one without */
	struct converter *converter; /* of the whole plan */
	struct notifier notifier;
	struct scope *scope;	       /* or NULL */
	struct semaphores *semaphores; /* those that it has raised itself, or NULL */
	size_t size;		       /* of each CPU's ring */
	int alarm;		       /* a signal */
	bool is_asleep;
	bool alarms_once;		/* so after any alarm it has to sleep anew */
	bool counts_drops;		/* it may have `dropped` some */
	const char *_Atomic blind_spot; /* what it can miss without knowing, or NULL */
	bool needs_completing;		/* its records cannot be handed over as they are read */
	unsigned cpus;
	struct capture_queue *queues;
	struct capture_queue *oldest; /* NULL when it has to be looked for */
	uint64_t runner_up;	      /* the earliest time at the head of any other queue */
};
