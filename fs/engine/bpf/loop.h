/*
 * Loops that the verifier takes quickly. It walks every round, and forgets the earlier ones, so
 * paths that part within a round would not meet again. A round therefore computes its choices, and
 * branches only to leave. The verifier is made to follow each exit first, so that no paths pile up.
 */
#pragma once

#include "fs/engine/bpf/code.h"

#define ROUND R8 /* counts from 0 */

/* The verifier walks at most a million instructions. This keeps loops to half of that. */
#define WALKS_PER_INSTRUCTION (500000 / CODE_MOST_INSTRUCTIONS)

/* What the code counts as, against CODE_MOST_INSTRUCTIONS. */
static inline unsigned length_with_loops(const struct code *code)
{
	return code_length(code) + code->repeated / WALKS_PER_INSTRUCTION;
}

struct loop {
	struct label again;
	unsigned first; /* instruction */
	unsigned rounds;
};

/* The code between these two runs at most so many times, and must keep ROUND. */
struct loop emit_loop(struct code *code, unsigned rounds);
void emit_loop_end(struct code *code, const struct loop *loop);

void emit_exit_unless(struct code *code, uint8_t test, enum bpf_register left, int32_t right,
		      struct label exit);

/* These two make a number 1 or 0, and spoil R0. */
void emit_is_nonzero(struct code *code, enum bpf_register number);
void emit_is_zero(struct code *code, enum bpf_register number);

/* to = `other` if `condition` is 1; it stays if that is 0. Spoils `other`. */
void emit_choose(struct code *code, enum bpf_register to, enum bpf_register condition,
		 enum bpf_register other);

/* Lowers a signed number to `most`, though the verifier does not see that. Spoils R0. */
void emit_at_most(struct code *code, enum bpf_register number, int32_t most);
