/*
 * Rules for a function without call frame information. Each path from its entry is followed, with
 * what its instructions do to the stack pointer and to the registers that it saves. Where paths
 * disagree nothing is known, and a function that would return with the wrong stack gets no rules.
 */
#pragma once

#include "arch/common/code.h"
#include "resolver/unwind/rule_map.h"

/* Whether the next instruction can only be reached from elsewhere. */
static inline bool instruction_ends_block(const struct instruction *instruction)
{
	return instruction->transfer == TRANSFER_JUMP || instruction->transfer == TRANSFER_RETURN ||
	       instruction->transfer == TRANSFER_INDIRECT_JUMP ||
	       instruction->transfer == TRANSFER_TRAP;
}

enum flow_start {
	FLOW_FUNCTION, /* the code begins with a function, and others may follow it */
	FLOW_WHOLE,    /* it is just that function */
	FLOW_LEAF,     /* it may begin anywhere, so it counts only if it returns and has no frame */
	FLOW_OUTERMOST, /* it begins with the program's entry point */
};

/* Adds to the map's layer, and returns the end of the last instruction that got a rule, or 0. */
uint64_t frame_flow_add(struct rule_map *map, struct machine_code code, enum flow_start start);

/* Whether the first instructions make a frame that is linked to the caller's, in the usual way. */
bool frame_flow_has_prologue(const struct arch *arch, struct machine_code code);
