/* What a hit of a `graph` says of its place in the tree. BPF writes it as it is here. */
#pragma once

#include <stdint.h>

/* In one tree. Later calls are counted, and send nothing. */
#define MOST_GRAPH_CALLS 10000

/* Each has at most one outermost call open. */
struct graph_thread {
	uint64_t id; /* a thread's, a goroutine's address, or a task's plus its kind of interrupt */
	uint32_t process;
	uint32_t arming; /* as in the table of calls */
};

struct graph_mark {
	struct graph_thread thread;

	/* Of that call; or 0 if there is none. A callee's end has neither. */
	uint64_t begun;
	uint64_t calls; /* that have begun in it so far, itself included */

	/* At a beginning. */
	int64_t frame;
	uint64_t caller; /* the return address, in the terms of `site_code_start`; or 0 */
};
