/* How the code of a comparison ends: it jumps to one place if that holds, and to another if not. */
#pragma once

#include "fs/engine/bpf/code.h"

struct outcomes {
	struct label yes;
	struct label no;
	struct label unsure; /* whichever of the two lets the event through to the daemon */
	struct label next;   /* follows the code, and so needs no jump from its end */
};

/* The code of one comparison, and what is learnt in making it. */
struct comparison_code {
	struct code *code;
	unsigned reach;	   /* how many bytes of a string a loop may go through */
	unsigned repeated; /* how many instructions the verifier walks in its loops */
	bool is_inexact;   /* it leaves some events to the daemon */
};

static inline struct outcomes outcomes_negated(struct outcomes outcomes)
{
	return (struct outcomes){outcomes.no, outcomes.yes, outcomes.unsure, outcomes.next};
}

/* Each of these ends the code. `test` is BPF_JEQ or the like. The last spoils R0. */
void emit_outcome(struct code *code, bool holds, struct outcomes outcomes);
void emit_unsure(struct comparison_code *comparison, struct outcomes outcomes);
void emit_decision(struct code *code, uint8_t test, enum bpf_register left, enum bpf_register right,
		   struct outcomes outcomes);
void emit_decision_constant(struct code *code, uint8_t test, enum bpf_register left, uint64_t right,
			    struct outcomes outcomes);

/* A branch on a constant of any size. Spoils R0. */
void emit_branch_wide(struct code *code, uint8_t test, enum bpf_register left, uint64_t right,
		      struct label target);
