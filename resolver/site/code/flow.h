/* The control-flow graph of one out-of-line function, with a node for each instruction. */
#pragma once

#include "arch/common/code.h"
#include "resolver/symbol/image.h"

/* An instruction is known by its index in `insns`. */
struct flow {
	struct instruction *insns; /* by address */
	int count;
	int entry;
	bool is_whole; /* every byte was decoded */

	/*
	 * The predecessors of instruction i are preds[first_pred[i]] up to first_pred[i + 1]. Index
	 * `count` is an extra node, which every indirect jump leads to and which leads to every
	 * orphan.
	 */
	int *first_pred;
	int *preds;
	int *jumps;	 /* the instruction that each one jumps to, or -1 */
	bool *is_orphan; /* only an indirect jump or an unwinder can lead here */
};

/* `ranges` is struct pc_range, and gets sorted. NULL if there is no code to read at the entry. */
struct flow *flow_new(struct image *image, GArray *ranges, uint64_t entry);
void flow_free(struct flow *flow);

/* The instruction that starts at the address, or -1. */
int flow_find(const struct flow *flow, uint64_t address);

/* The instruction that runs after this one if it does not jump, or -1. */
int flow_next(const struct flow *flow, int insn);

/* Whether an instruction's only predecessor is the one before it. */
bool flow_only_follows(const struct flow *flow, int insn);

/* The instructions (int) that jump to this one, as a new array. */
GArray *flow_jumps_to(const struct flow *flow, int insn);

/* Whether this is a direct jump or branch out of the function. */
bool flow_leaves(const struct flow *flow, int insn);

/* Whether a call of the function may end here: by that, a return or an indirect jump. */
bool flow_may_exit(const struct flow *flow, int insn);
