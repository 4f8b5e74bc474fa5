/* What a capture is made of. */
#pragma once

#include "fs/engine/engine.h"
#include "fs/engine/semaphore/gaps.h"

struct capture {
	struct engine *engine;
	struct plan *plan;
	struct scope *scope; /* or NULL */
	struct notifier notifier;
	bool has_wide_scratch;
	const struct scratch_pool *scratch;
	struct rings *rings;
	struct stacks *stacks;		     /* or NULL */
	struct address_names *address_names; /* or NULL */
	struct compilation *compilation;
	struct gate *gate;
	struct calls *calls;
	struct counters *unhandled;
	struct idle_hits *idle_hits; /* NULL if the plan has none */
	struct counts *counts;	     /* NULL unless the kernel counts for the summary */
	const char *why_uncounted;   /* if it was asked to, and cannot */
	struct programs *programs;
	struct dynamic_events *dynamic_events;
	struct perf_events *pin; /* or NULL */
	struct misses *misses;
	struct ticker *ticker; /* of a timer; else NULL */
	struct spans *spans;   /* between the start's sites and these; or NULL */
	struct capture *start; /* of the plan's, without rings; or NULL */
	bool installs_start_first;
	struct ring_merge *merge; /* the reader's own */
	struct harvest *harvest;  /* likewise, if there are counts */

	struct semaphores *semaphores; /* while it is armed, if the plan needs them */

	GMutex lock;		/* guards the rest, which is asked about during a change too */
	struct links *links;	/* while it is armed */
	const char *blind_spot; /* of the latest links, or NULL */
};

/* For capture_open and capture_close. The first needs the members above `merge`. */
void capture_start_reading(struct capture *capture);
void capture_stop_reading(struct capture *capture);
