#include "fs/engine/compile/filter/outcome.h"

static const uint8_t opposites[][2] = {
	{BPF_JEQ, BPF_JNE},   {BPF_JLT, BPF_JGE},   {BPF_JGT, BPF_JLE},
	{BPF_JSLT, BPF_JSGE}, {BPF_JSGT, BPF_JSLE},
};

static void emit_last_jump(struct code *code, struct label target, struct outcomes outcomes)
{
	if (target.index != outcomes.next.index)
		emit_jump(code, target);
}

void emit_outcome(struct code *code, bool holds, struct outcomes outcomes)
{
	emit_last_jump(code, holds ? outcomes.yes : outcomes.no, outcomes);
}

void emit_unsure(struct comparison_code *comparison, struct outcomes outcomes)
{
	comparison->is_inexact = true;
	emit_last_jump(comparison->code, outcomes.unsure, outcomes);
}

/* Turns a test round if that saves a jump. */
static uint8_t shorten(uint8_t test, struct outcomes *outcomes)
{
	if (outcomes->yes.index != outcomes->next.index)
		return test;
	for (size_t i = 0; i < G_N_ELEMENTS(opposites); i++) {
		if (opposites[i][0] == test || opposites[i][1] == test) {
			*outcomes = outcomes_negated(*outcomes);
			return opposites[i][opposites[i][0] == test];
		}
	}
	return test;
}

void emit_decision(struct code *code, uint8_t test, enum bpf_register left, enum bpf_register right,
		   struct outcomes outcomes)
{
	test = shorten(test, &outcomes);
	emit_branch(code, test, left, right, outcomes.yes);
	emit_outcome(code, false, outcomes);
}

void emit_branch_wide(struct code *code, uint8_t test, enum bpf_register left, uint64_t right,
		      struct label target)
{
	if ((int64_t)right == (int32_t)right) {
		emit_branch_constant(code, test, left, (int32_t)right, target);
		return;
	}
	emit_constant(code, R0, right);
	emit_branch(code, test, left, R0, target);
}

void emit_decision_constant(struct code *code, uint8_t test, enum bpf_register left, uint64_t right,
			    struct outcomes outcomes)
{
	test = shorten(test, &outcomes);
	emit_branch_wide(code, test, left, right, outcomes.yes);
	emit_outcome(code, false, outcomes);
}
