/* Questions about the paths through a control-flow graph. `marks` has a byte per instruction. */
#pragma once

#include "resolver/site/code/flow.h"

/* A run is one execution of the piece of source that is probed: a line, or an inlined call. */
enum flow_mark {
	MARK_SITE = 1,	     /* a candidate for a probe */
	MARK_NEW_BEFORE = 2, /* whatever ran before, a site here or later begins a new run */
	MARK_NEW_AFTER = 4,  /* the same for later sites only */
};

/* Unmarks the sites that would fire a second time in one run. */
void flow_once_per_run(const struct flow *flow, uint8_t *marks);

/* Whether some path from the entry gets to the instruction without passing a site. */
bool flow_avoids_sites(const struct flow *flow, const uint8_t *marks, int insn);

/* Whether every path from the entry to an exit passes a site. */
bool flow_always_passes(const struct flow *flow, const uint8_t *marks);

/* Appends the instructions (int) that lead back to `head` on a path that stays `inside`. */
void flow_back_edges(const struct flow *flow, int head, const bool *inside, GArray *edges);
