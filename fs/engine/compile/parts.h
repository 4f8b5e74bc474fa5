/* All that goes into one capture's programs. Everything is borrowed. */
#pragma once

#include "fs/engine/compile/value/compilation.h"
#include "fs/stack/stack.h"

struct program_parts {
	const struct engine *engine;
	const struct compilation *compilation;
	const struct filter *filter;	   /* or NULL */
	const struct event_layout *layout; /* for the filter */
	enum stack_kind stack;
	const struct unwinder *unwinder; /* NULL without user frames */
	const struct scratch_pool *scratch;
	bool has_wide_scratch;
	const struct counters *unhandled; /* one count: hits without a scratch or a site */
	const struct gate *gate;
	const struct ticker *ticker; /* of a timer; else NULL */
	const struct calls *calls;
	const struct spans *spans;	   /* or NULL */
	const struct rings *rings;	   /* NULL for a span's start */
	const struct counts *counts;	   /* or NULL */
	const struct idle_hits *idle_hits; /* or NULL */
};
