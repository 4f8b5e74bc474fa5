/* The programs' side of shared.h. */
#include "fs/engine/ring/rings.h"
#include "fs/engine/ring/shared.h"

#define RING R8
#define STATE R9

#define WORD sizeof(uint64_t)
#define IN_STATE(member) ((int)offsetof(struct ring_state, member))
#define IN_SHARED(member) offsetof(struct rings_shared, member)

/* Sets RING to the one whose index is in R0, by halving. */
static void emit_choice(struct code *code, const struct ring *rings, unsigned first, unsigned count,
			struct label chosen)
{
	if (count == 1) {
		emit_map(code, RING, rings[first].map);
		emit_jump(code, chosen);
		return;
	}

	struct label upper = code_label(code);
	unsigned half = count / 2;

	emit_branch_constant(code, BPF_JGE, R0, (int32_t)(first + half), upper);
	emit_choice(code, rings, first, half, chosen);
	code_place(code, upper);
	emit_choice(code, rings, first + half, count - half, chosen);
}

/* Sets RING and STATE. */
static void emit_find_ring(struct code *code, const struct rings *rings, struct label impossible)
{
	struct label chosen = code_label(code);

	EMIT_GET(code, R0, header.cpu);
	emit_alu_constant(code, BPF_AND, R0, CPU_TABLE_SIZE - 1);
	emit_shared(code, R1, rings->map, IN_SHARED(ring_of_cpu));
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, 1, R0, R1, 0);
	emit_branch_constant(code, BPF_JGE, R0, (int32_t)rings->share.count, impossible);

	emit_move(code, R1, R0);
	emit_alu_constant(code, BPF_MUL, R1, sizeof(struct ring_state));
	emit_shared(code, STATE, rings->map, IN_SHARED(states));
	emit_alu(code, BPF_ADD, STATE, R1);

	emit_choice(code, rings->each, 0, rings->share.count, chosen);
	code_place(code, chosen);
}

/* In an NMI it can find the lock taken. */
void emit_bell(struct code *code, const struct ring *bell)
{
	emit_store_constant(code, WORD, R10, -(int)WORD, 0);
	emit_map(code, R1, bell->map);
	emit_address(code, R2, R10, -(int)WORD);
	emit_constant(code, R3, 0);
	emit_constant(code, R4, BPF_RB_FORCE_WAKEUP);
	emit_call(code, BPF_FUNC_ringbuf_output);
}

/* To the ring in R1. */
static void emit_write(struct code *code)
{
	struct label done = code_label(code);

	emit_constant(code, R0, -E2BIG);
	emit_address(code, R2, SCRATCH, IN_SCRATCH(header));
	EMIT_GET(code, R3, size);
	emit_branch_constant(code, BPF_JGT, R3, scratch_record_bytes(code->has_wide_scratch), done);
	emit_constant(code, R4, BPF_RB_NO_WAKEUP);
	emit_call(code, BPF_FUNC_ringbuf_output);
	code_place(code, done);
}

void emit_write_record(struct code *code, const struct map *ring)
{
	emit_map(code, R1, ring);
	emit_write(code);
}

/* Jumps if the ring has no room. */
static void emit_send(struct code *code, struct label refused)
{
	emit_load(code, WORD, R0, STATE, IN_STATE(refused));
	EMIT_SET(code, header.refused, R0);
	emit_move(code, R1, RING);
	emit_write(code);
	emit_branch_constant(code, BPF_JNE, R0, 0, refused);
}

/* In this order, so that the reader never sees a refusal without knowing its kind. */
static void emit_count_refusal(struct code *code)
{
	struct label is_counted = code_label(code);

	emit_constant(code, R0, 1);
	EMIT_GET(code, R1, header.site);
	emit_branch_constant(code, BPF_JGE, R1, RECORD_IS_COUNTED, is_counted);
	emit_atomic_add(code, WORD, STATE, IN_STATE(uncounted), R0);
	code_place(code, is_counted);
	emit_atomic_add(code, WORD, STATE, IN_STATE(refused), R0);
}

void emit_output(struct code *code, const struct rings *rings)
{
	struct label refused = code_label(code), wake = code_label(code), done = code_label(code);

	code_comment(code, "send the record to this CPU's ring");
	emit_find_ring(code, rings, done);
	emit_send(code, refused);

	emit_move(code, R1, RING);
	emit_constant(code, R2, BPF_RB_PROD_POS);
	emit_call(code, BPF_FUNC_ringbuf_query);
	emit_load(code, WORD, R1, STATE, IN_STATE(threshold));
	emit_branch(code, BPF_JLT, R0, R1, done);
	emit_jump(code, wake);

	code_place(code, refused);
	code_comment(code, "count it as lost");
	emit_count_refusal(code);
	emit_load(code, WORD, R1, STATE, IN_STATE(threshold));
	emit_branch_constant(code, BPF_JEQ, R1, NO_THRESHOLD, done);

	code_place(code, wake);
	code_comment(code, "wake the daemon, or leave that to the next hit");
	emit_store_constant(code, WORD, STATE, IN_STATE(threshold), NO_THRESHOLD);
	emit_bell(code, &rings->bell);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	emit_store_constant(code, WORD, STATE, IN_STATE(threshold), 0);
	code_place(code, done);
}
