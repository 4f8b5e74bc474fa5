/* The instructions of one out-of-line function, and the ways between them. */
#pragma once

#include "arch/common/code.h"
#include "resolver/symbol/image.h"

struct span {
	uint64_t start, end;
};

/* Instructions are known by their position in `steps`. */
struct flow {
	struct instruction *steps; /* by address */
	int count;
	int entry;
	bool is_whole; /* every byte was decoded */

	/*
	 * The ways into step i are sources[first_source[i]] up to first_source[i + 1]. Step `count`
	 * stands between the indirect jumps and the steps that nothing else leads to.
	 */
	int *first_source;
	int *sources;
	int *jumps;	 /* the step that each one jumps to, or -1 */
	bool *is_orphan; /* only an indirect jump or an unwinder can lead here */
};

/* `spans` is struct span. NULL if there is no code to read at the entry. */
struct flow *flow_new(struct image *image, GArray *spans, uint64_t entry);
void flow_free(struct flow *flow);

/* The step that starts at the address, or -1. */
int flow_find(const struct flow *flow, uint64_t address);

/* The step that runs after this one if it does not jump, or -1. */
int flow_next(const struct flow *flow, int step);

/* Whether the one way into a step is from the step before it. */
bool flow_only_follows(const struct flow *flow, int step);

/* Whether control can leave the function here other than by a return instruction. */
bool flow_leaves(const struct flow *flow, int step);

enum mark {
	MARK_SITE = 1,
	MARK_NEW_BEFORE = 2, /* whatever ran before, a site here or later begins a new run */
	MARK_NEW_AFTER = 4,  /* the same for later sites only */
};

/*
 * `marks` has a byte for each step. Of the steps marked as sites of some piece of source, this
 * unmarks those that would fire a second time in one run of it.
 */
void flow_once_per_run(const struct flow *flow, uint8_t *marks);

/* Whether some way from the entry gets to the step without passing one marked as a site. */
bool flow_avoids_sites(const struct flow *flow, const uint8_t *marks, int step);

/* Appends the steps (int) that lead back to `head` by a way that stays on `inside` steps. */
void flow_back_edges(const struct flow *flow, int head, const bool *inside, GArray *edges);
