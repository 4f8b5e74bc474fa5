#include "fs/engine/compile/filter/text.h"

/* About how far the verifier follows a loop's exit, in each round, until it knows the state. */
#define WORK_AT_EXIT 16

_Static_assert(MOST_VALUE_BYTES + MOST_STRING_BYTES + 16 + FILTER_TABLE_BYTES <=
		       SIZE_IN_SCRATCH(values),
	       "the table fits");
_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "a word's first bytes are its low ones");

bool text_is_counted(const struct side *side)
{
	return side->value.field && side->value.field->length;
}

unsigned text_longest(const struct side *side)
{
	unsigned added = side->value.field ? string_most_bytes(side->value.field) : 0;

	return added ?: COMM_SIZE; /* only the thread's name adds nothing to a block */
}

void emit_text_address(struct code *code, const struct side *side, enum bpf_register to)
{
	if (!side->value.field) {
		emit_address(code, to, SCRATCH, side->block);
		return;
	}
	emit_load(code, sizeof(uint32_t), to, SCRATCH,
		  side->block + side->place.offset + offsetof(struct record_string, offset));
	emit_alu_constant(code, BPF_AND, to, scratch_offset_mask(code->has_wide_scratch));
	emit_alu(code, BPF_ADD, to, SCRATCH);
	emit_address(code, to, to, side->block);
}

void emit_text_length(struct code *code, const struct side *side, enum bpf_register to)
{
	if (side->value.field)
		emit_load(code, sizeof(uint32_t), to, SCRATCH,
			  side->block + side->place.offset +
				  offsetof(struct record_string, length));
	else
		emit_constant(code, to, side->place.size);
}

/* A counted one is copied too, since a loop may run past its end. */
static void emit_counted_copy(struct code *code, const struct side *side, struct outcomes outcomes)
{
	emit_text_length(code, side, R8);
	emit_branch_constant(code, BPF_JGT, R8, text_longest(side), outcomes.unsure);
	emit_address(code, R1, SCRATCH, text_copy(code));
	emit_move(code, R2, R8);
	emit_text_address(code, side, R3);
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

/* The helper looks for the NUL, which spares the verifier a loop. Neither branch is ever taken. */
void emit_text_copy(struct code *code, const struct side *side, struct outcomes outcomes)
{
	if (text_is_counted(side)) {
		emit_counted_copy(code, side, outcomes);
		return;
	}
	emit_text_length(code, side, R2);
	emit_branch_constant(code, BPF_JGT, R2, scratch_string_bytes(code->has_wide_scratch),
			     outcomes.unsure);
	emit_alu_constant(code, BPF_ADD, R2, 1);
	emit_address(code, R1, SCRATCH, text_copy(code));
	emit_text_address(code, side, R3);
	emit_call(code, BPF_FUNC_probe_read_kernel_str);
	emit_address(code, R8, R0, -1);
	emit_branch_constant(code, BPF_JGT, R8, text_longest(side), outcomes.unsure);
}

void emit_expect_bytes(struct code *code, int offset, struct text bytes, struct label differ)
{
	unsigned size = sizeof(uint64_t);

	for (size_t done = 0; done < bytes.length; done += size) {
		while (size > bytes.length - done)
			size /= 2;
		emit_load(code, size, R1, R9, offset + done);
		emit_branch_wide(code, BPF_JNE, R1,
				 load_number((const uint8_t *)bytes.bytes + done, size, false),
				 differ);
	}
}

void emit_text_ends(struct code *code, unsigned length, struct outcomes outcomes)
{
	emit_branch_constant(code, BPF_JEQ, R8, length, outcomes.yes);
	emit_load(code, 1, R1, R9, length);
	emit_decision_constant(code, BPF_JEQ, R1, 0, outcomes);
}

void emit_text_is(struct code *code, const struct side *left, struct text right,
		  struct outcomes outcomes)
{
	if (right.length > text_longest(left) ||
	    (!text_is_counted(left) && memchr(right.bytes, '\0', right.length))) {
		emit_outcome(code, false, outcomes);
		return;
	}
	emit_text_length(code, left, R8);
	emit_branch_constant(code, text_is_counted(left) ? BPF_JNE : BPF_JLT, R8, right.length,
			     outcomes.no);
	emit_text_address(code, left, R9);
	emit_expect_bytes(code, 0, right, outcomes.no);
	if (text_is_counted(left))
		emit_outcome(code, true, outcomes);
	else
		emit_text_ends(code, right.length, outcomes);
}

unsigned emit_within_reach(struct comparison_code *comparison, unsigned longest,
			   struct outcomes outcomes)
{
	comparison->is_inexact |= longest > comparison->reach;
	longest = MIN(longest, comparison->reach);
	emit_branch_constant(comparison->code, BPF_JGT, R8, longest, outcomes.unsure);
	return longest;
}

/*
 * Linux 5.10's verifier sees the loop end only if the number that it knows is on the right. It
 * follows the exit first, so the rounds do not pile up among the paths that it has yet to walk.
 */
void emit_next_round(struct comparison_code *comparison, struct label round, unsigned longest)
{
	struct code *code = comparison->code;

	emit_alu_constant(code, BPF_ADD, R3, ROUND_BYTES);
	emit_branch(code, BPF_JGT, R8, R3, round);

	unsigned length = code_length(code) - g_array_index(code->places, unsigned, round.index);
	comparison->repeated += (longest + ROUND_BYTES - 1) / ROUND_BYTES * (length + WORK_AT_EXIT);
	emit_alu(code, BPF_SUB, R3, R8);
}

/* Into R8. Keeps R9. */
static void emit_true_length(struct code *code, const struct side *side, struct outcomes outcomes)
{
	if (text_is_counted(side))
		emit_text_length(code, side, R8);
	else
		emit_text_copy(code, side, outcomes);
}

void emit_texts_equal(struct comparison_code *comparison, const struct side *left,
		      const struct side *right, struct outcomes outcomes)
{
	struct code *code = comparison->code;
	struct label round = code_label(code);

	emit_true_length(code, left, outcomes);
	emit_move(code, R9, R8);
	emit_true_length(code, right, outcomes);
	emit_branch(code, BPF_JNE, R8, R9, outcomes.no);

	unsigned longest = emit_within_reach(
		comparison, MIN(text_longest(left), text_longest(right)), outcomes);
	emit_text_address(code, left, R4);
	emit_text_address(code, right, R5);
	emit_branch_constant(code, BPF_JEQ, R8, 0, outcomes.yes);
	emit_constant(code, R0, 0); /* the bits that differ in the words before the last, */
	emit_constant(code, R1, 0); /* and in that */
	emit_constant(code, R3, 0);

	code_place(code, round);
	emit_alu(code, BPF_OR, R0, R1);
	emit_load(code, ROUND_BYTES, R1, R4, 0);
	emit_load(code, ROUND_BYTES, R2, R5, 0);
	emit_alu(code, BPF_XOR, R1, R2);
	emit_alu_constant(code, BPF_ADD, R4, ROUND_BYTES);
	emit_alu_constant(code, BPF_ADD, R5, ROUND_BYTES);
	emit_next_round(comparison, round, longest);

	emit_alu_constant(code, BPF_LSH, R3, 3);
	emit_alu(code, BPF_LSH, R1, R3); /* drops the bytes past the end */
	emit_alu(code, BPF_OR, R1, R0);
	emit_decision_constant(code, BPF_JEQ, R1, 0, outcomes);
}
