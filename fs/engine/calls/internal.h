/* What the daemon's side of calls.h and its code share. */
#pragma once

#include "fs/engine/calls/table.h"
#include "fs/engine/compile/value/compilation.h"

/*
 * A pass of a loop comes straight from a SITE_LOOP on its branch, which leaves a mark in the table.
 * A thread that was between the branch and the head when the marks began has none, nor has one that
 * found no room. This is long enough for it to have had a CPU again.
 */
#define LOOP_DOUBT_NS 100000000

/* In memory that the capture's programs share with the daemon. */
struct calls_memory {
	_Atomic uint32_t arming;       /* or 0 while the sites are not all there */
	_Atomic uint32_t trusts_loops; /* the doubt after arming is over */
	_Atomic uint64_t doubt_until;  /* by the kernel's clock, after a mark found no room */
	_Atomic uint64_t missed;
	_Atomic uint64_t unpaired;
	_Atomic int64_t missed_and_open; /* their ends are not unpaired; below 0 after a race */
};

/* What a site's code needs to know of the other sites. */
struct site_relations {
	unsigned function;    /* the first site with its function's name */
	unsigned begin_bytes; /* at that first site: the most that the function's beginnings have */
	bool is_at_loop;      /* its copy has a SITE_LOOP */
};

/* An outermost call, by its struct graph_thread. */
struct open_graph {
	uint64_t begun;
	uint64_t calls;
	int64_t frame;
	uint64_t return_address; /* just below `frame`; or 0 if that is not known to be there */
	uint64_t tid;
};

struct calls {
	const struct compilation *compilation;

	/* These three are NULL for a plan that needs no table. */
	struct call_table *table;
	struct map *memory; /* struct calls_memory */
	struct site_relations *relations;

	struct map *graphs; /* struct open_graph; NULL unless the plan is a graph */

	/* Under the table's lock. */
	struct table_user user;
	uint64_t interrupted; /* the calls of live threads that were open when it was disarmed */
};
