#include "fs/engine/summary/sums_code.h"

#define MOST_SWAPS 8

/* Raises a word of the struct sums to at least R3. Keeps R1 to R3. */
static void emit_raise(struct code *code, const struct counts *counts, int offset,
		       struct label contended)
{
	struct label again = code_label(code), done = code_label(code);

	emit_load(code, WORD, R0, TOTALS, offset);
	emit_branch(code, BPF_JGE, R0, R3, done);
	if (!counts->has_atomics) {
		emit_store(code, WORD, TOTALS, offset, R3);
		code_place(code, done);
		return;
	}
	emit_constant(code, R4, 0);
	code_place(code, again);
	emit_move(code, R5, R0);
	emit_compare_and_swap(code, TOTALS, offset, R3);
	emit_branch(code, BPF_JEQ, R0, R5, done);
	emit_branch(code, BPF_JGE, R0, R3, done);
	emit_alu_constant(code, BPF_ADD, R4, 1);
	emit_branch_constant(code, BPF_JLT, R4, MOST_SWAPS, again);
	emit_jump(code, contended);
	code_place(code, done);
}

static void emit_extremes(struct code *code, const struct counts *counts, struct label contended)
{
	code_comment(code, "the maximum and the minimum");
	EMIT_GET(code, R3, HIT_KIND);
	emit_alu_constant(code, BPF_RSH, R3, 1);
	emit_alu_constant(code, BPF_LSH, R3, 63);
	EMIT_GET(code, R0, HIT_VALUE);
	emit_alu(code, BPF_XOR, R3, R0);
	emit_raise(code, counts, offsetof(struct sums, greatest), contended);
	emit_alu_constant(code, BPF_XOR, R3, -1);
	emit_raise(code, counts, offsetof(struct sums, least), contended);
}

/* The high word changes if the low one overflows, and for an unsigned value that looks negative. */
static void emit_sum(struct code *code, const struct counts *counts)
{
	struct label done = code_label(code);

	code_comment(code, "the sum");
	EMIT_GET(code, R1, HIT_VALUE);
	if (counts->has_atomics) {
		emit_move(code, R2, R1);
		emit_atomic_fetch(code, BPF_ADD, TOTALS, R2);
	} else {
		EMIT_LOAD(code, R2, TOTALS, sums, low);
		emit_atomic_add(code, WORD, TOTALS, offsetof(struct sums, low), R1);
	}
	emit_move(code, R3, R2);
	emit_alu(code, BPF_ADD, R3, R1);
	emit_alu(code, BPF_XOR, R2, R3);
	emit_alu(code, BPF_XOR, R3, R1);
	emit_alu(code, BPF_AND, R2, R3);
	emit_alu_constant(code, BPF_RSH, R2, 63);

	emit_alu_constant(code, BPF_ARSH, R1, 63);
	emit_apply_sign(code, R2, R1);
	EMIT_GET(code, R0, HIT_KIND);
	emit_alu_constant(code, BPF_AND, R0, NUMBER_UNSIGNED);
	emit_alu(code, BPF_AND, R1, R0);
	emit_alu(code, BPF_ADD, R2, R1);
	emit_branch_constant(code, BPF_JEQ, R2, 0, done);
	emit_atomic_add(code, WORD, TOTALS, offsetof(struct sums, high), R2);
	code_place(code, done);
}

/* What can fail comes first. The count comes last, as the daemon leaves sums that have none. */
void emit_add_value(struct code *code, const struct counts *counts, struct endings endings)
{
	emit_extremes(code, counts, endings.no_room);
	emit_sum(code, counts);
	code_comment(code, "the count");
	emit_increment(code, WORD, COUNT, 0);
	emit_jump(code, endings.counted);
}

void emit_valueless(struct code *code, const struct counts *counts, size_t offset,
		    struct endings endings)
{
	struct label has_value = code_label(code);

	if (counts->has_value) {
		EMIT_GET(code, R0, HIT_KIND);
		emit_branch_constant(code, BPF_JNE, R0, NUMBER_NONE, has_value);
	}
	code_comment(code, "count a hit without a value");
	emit_increment(code, WORD, TOTALS, offset);
	emit_jump(code, endings.counted);
	code_place(code, has_value);
}
