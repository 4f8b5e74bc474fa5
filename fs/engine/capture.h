/*
 * A capture records a definition's hits and hands them over in time order.
 *
 * Opening, arming, checking and closing wait on the kernel. Reading never waits; it is for one
 * thread at a time, which may be another than the one that arms.
 */
#pragma once

#include "fs/engine/dynamic_events.h"
#include "fs/system/scope.h"

#include <signal.h>

/* What a capture that dozes sends to the daemon. Every thread must block it. */
#define CAPTURE_ALARM SIGURG

enum stack_kind {
	STACK_NONE = 0,
	STACK_KERNEL = 1,
	STACK_USER = 2,
	STACK_BOTH = STACK_KERNEL | STACK_USER,
};

/* What has left no record so far, and of which no ring says a word. */
struct unrecorded {
	uint64_t missed;  /* hits that a kprobe could not take */
	uint64_t dropped; /* hits that were too large */
	uint64_t skipped; /* records that the kernel's reader passed over */
};

struct capture;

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
	/* Optional. Sets `dropped` and `skipped`. */
	void (*count_unrecorded)(struct capture *capture, struct unrecorded *unrecorded);
	/*
	 * For the kind that is no recorder: has the next hit send CAPTURE_ALARM, or stops that.
	 * Later ones may too, which slows the target. Sets `is_dozing` if it can. Never waits.
	 */
	void (*doze)(struct capture *capture, bool on);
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
	struct dynamic_events *dynamic_events;
	struct scope *scope;	       /* or NULL */
	struct semaphores *semaphores; /* those that it has raised itself, or NULL */
	size_t size;		       /* of each CPU's ring */
	bool is_dozing;
	bool alarms_once;		/* so after any alarm it has to doze anew */
	bool counts_drops;		/* it may have `dropped` some */
	const char *_Atomic blind_spot; /* what it can miss without knowing, or NULL */
	unsigned cpus;
	struct capture_queue *queues;
	struct capture_queue *oldest; /* NULL when it has to be looked for */
	uint64_t runner_up;	      /* the earliest time at the head of any other queue */
};

/* Takes over the definition, even on failure. The capture starts disarmed. */
struct capture *capture_open(struct dynamic_events *dynamic_events, struct scope *scope,
			     enum stack_kind stack, GError **error);

bool capture_arm(struct capture *capture, bool on, GError **error);

/* Removes the capture and its definition from the kernel. */
void capture_free(struct capture *capture);
DEFINE_OWNED(capture, capture_free)

struct unrecorded capture_unrecorded(struct capture *capture);

/* Starts a round of reading, which will see all that was recorded before this call. */
void capture_begin_round(struct capture *capture);

/* The oldest record not later than `horizon`, which must not be after the round began; or NULL. */
const struct record *capture_peek(struct capture *capture, uint64_t horizon);
void capture_consume(struct capture *capture);

/* Whether records were read from the kernel and not consumed, for which no signal will come. */
bool capture_holds_records(const struct capture *capture);

/* Has an epoll set report `key`, once, when records want reading. */
void capture_watch(struct capture *capture, int epoll, uint64_t key);

/* The two kinds. Each sets `*capture` at once, so that a failure is undone like a removal. */
bool ftrace_capture_open(struct capture **capture, const struct capture *common, GError **error);
bool perf_capture_open(struct capture **capture, const struct capture *common, struct scope *scope,
		       enum stack_kind stack, GError **error);
