/* What the daemon's side of spans.h and its code share. */
#pragma once

#include "fs/engine/spans/table.h"
#include "resolver/plan/plan.h"

#define THREAD_ROWS 1024

/* In shared memory. A start is sealed with the arming and one count, so a change voids it. */
struct spans_memory {
	_Atomic uint64_t arming;      /* 0 while the sites are not all there */
	uint64_t missed[THREAD_ROWS]; /* by the thread's id if that is in the key; else the first */
};

/* What one pair of `match` compares. */
enum match_kind {
	MATCH_VALUE,
	MATCH_THREAD,	 /* `tid` with `tid` */
	MATCH_THREAD_ID, /* numbers, of which one is known to be a thread's id */
};

struct spans {
	const struct plan *plan; /* the end's */
	struct span_table *table;
	struct map *memory; /* struct spans_memory */
	uint64_t seeds[2];

	enum match_kind *kinds;
	unsigned match_count;
	bool is_by_goroutine;	   /* `match` is empty, and both points are in Go */
	bool is_by_thread;	   /* a span's two hits are of one thread */
	int start_time;		   /* if so, its offset in struct task_struct; or -1 */
	struct id_reuse *id_reuse; /* or NULL */

	uint64_t last_arming;
	uint64_t unnoticed; /* as last noted */
};

/* The word of `match` without the `start.` that a start's has. */
static inline const char *bare_name(const char *name)
{
	return g_str_has_prefix(name, "start.") ? strchr(name, '.') + 1 : name;
}
