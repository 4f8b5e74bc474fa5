/* The place within a function that a probe watches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum point_kind {
	POINT_ENTRY,
	POINT_RETURN,
	POINT_CALL,
	POINT_GRAPH,
	POINT_LINE,
	POINT_OFFSET,
	POINT_TIMER,	  /* asks the kernel's target for a timer's fields */
	POINT_TRACEPOINT, /* and for those of the tracepoints SYSTEM/NAME */
};

struct point {
	enum point_kind kind;
	bool relative;	 /* line/+N */
	uint64_t number; /* of a line or an offset */
};

static inline bool point_is_of_calls(enum point_kind kind)
{
	return kind == POINT_CALL || kind == POINT_GRAPH;
}

#define START_PREFIX "start."

/* Which words of `args` a plan is for. */
enum span_side {
	SPAN_NONE,  /* all */
	SPAN_END,   /* those without `start.` */
	SPAN_START, /* the others; it has no default fields */
};

/* What to record at a point. */
struct wanted_fields {
	const char *args; /* the text of the file, as typed; NULL or blank for the default fields */

	/*
	 * More words, or NULL. Each that is not a field's name already gives a hidden field whose
	 * name is the word itself, such as `$uid`, `next_pid` or `start.comm`.
	 */
	const char *hidden;
	enum span_side side;
	const char *follow; /* of a graph: the text of that file; or NULL */
};
