#include "fs/engine/timer/intervals.h"

#include "fs/engine/bpf/map.h"
#include "fs/record/record.h"

#include <stddef.h>

#define CLAIMANT_BITS 16
#define MOST_TRIES 8

struct interval_state {
	uint64_t origin; /* by the kernel's clock */

	/*
	 * The number of the latest interval that was claimed, and in the low bits how many CPUs are
	 * trying just now. All CPUs see the changes of one word in the same order.
	 */
	uint64_t latest;
	_Atomic uint64_t unclaimed;
};

#define IN_STATE(member) ((int)offsetof(struct interval_state, member))

struct intervals {
	const struct engine *engine;
	uint64_t period;
	struct map *state;
};

struct intervals *intervals_new(const struct engine *engine, uint64_t period, GError **error)
{
	struct map *state = map_new_shared("intervals", sizeof(struct interval_state), error);

	if (!state)
		return NULL;

	struct intervals *intervals = g_new(struct intervals, 1);
	*intervals = (struct intervals){engine, period, state};
	return intervals;
}

void intervals_free(struct intervals *intervals)
{
	map_free(intervals->state);
	g_free(intervals);
}

void intervals_restart(struct intervals *intervals)
{
	struct interval_state *state = (struct interval_state *)intervals->state->memory;

	state->origin = record_clock() - intervals->engine->clock_offset;
	state->latest = 0;
}

static void emit_add_claimant(struct code *code, int32_t change)
{
	emit_constant(code, R4, change);
	emit_atomic_add(code, sizeof(uint64_t), R1, IN_STATE(latest), R4);
}

/* R2 = the latest interval, R3 = the claimants. */
static void emit_read_latest(struct code *code)
{
	emit_load(code, sizeof(uint64_t), R2, R1, IN_STATE(latest));
	emit_move(code, R3, R2);
	emit_alu_constant(code, BPF_AND, R3, (1 << CLAIMANT_BITS) - 1);
	emit_alu_constant(code, BPF_RSH, R2, CLAIMANT_BITS);
}

/* Those before the first claim may have passed before the ticks were started. */
static void emit_take_interval(struct code *code)
{
	struct label done = code_label(code);

	emit_alu(code, BPF_SUB, R0, R2);
	emit_move(code, R4, R0);
	emit_alu_constant(code, BPF_LSH, R4, CLAIMANT_BITS);
	emit_alu_constant(code, BPF_SUB, R4, 1);
	emit_atomic_add(code, sizeof(uint64_t), R1, IN_STATE(latest), R4);
	emit_branch_constant(code, BPF_JEQ, R2, 0, done);
	emit_alu_constant(code, BPF_SUB, R0, 1);
	emit_atomic_add(code, sizeof(uint64_t), R1, IN_STATE(unclaimed), R0);
	code_place(code, done);
}

/* Linux 5.10 can only add. Whoever raises the count and then finds 1 is alone. */
void emit_claim_interval(struct code *code, const struct intervals *intervals, struct label taken)
{
	struct label again = code_label(code), retreat = code_label(code);
	struct label claimed = code_label(code);

	code_comment(code, "claim the interval");
	emit_call(code, BPF_FUNC_ktime_get_ns);
	emit_shared(code, R1, intervals->state, 0);
	emit_load(code, sizeof(uint64_t), R2, R1, IN_STATE(origin));
	emit_alu(code, BPF_SUB, R0, R2);
	emit_constant(code, R2, intervals->period);
	emit_alu(code, BPF_DIV, R0, R2);
	emit_constant(code, R5, 0);

	code_place(code, again);
	emit_read_latest(code);
	emit_branch(code, BPF_JGE, R2, R0, taken);
	emit_add_claimant(code, 1);
	emit_read_latest(code);
	emit_branch_constant(code, BPF_JNE, R3, 1, retreat);
	emit_branch(code, BPF_JLT, R2, R0, claimed);
	code_place(code, retreat);
	emit_add_claimant(code, -1);
	emit_alu_constant(code, BPF_ADD, R5, 1);
	emit_branch_constant(code, BPF_JLT, R5, MOST_TRIES, again);
	emit_jump(code, taken);

	code_place(code, claimed);
	emit_take_interval(code);
}

uint64_t intervals_unclaimed(const struct intervals *intervals)
{
	return ((const struct interval_state *)intervals->state->memory)->unclaimed;
}
