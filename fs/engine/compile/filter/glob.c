/*
 * What comes before a glob's first star, its head, and after its last, its tail, each has one place
 * in the string. The middle has to be searched for. The verifier walks every round of a loop and
 * every path through it, so the search is the shift-and algorithm, which has no branches: bit N of
 * its state says that the first N sets match the bytes up to here.
 */
#include "fs/engine/compile/filter/glob.h"

#include "fs/engine/compile/filter/pattern.h"
#include "fs/engine/compile/filter/text.h"

/*
 * A round takes 8 bytes, and so may run 7 past the end. The state has as many bits above that of a
 * match, into which that one is shifted whatever the bytes are.
 */
#define OVERRUN (ROUND_BYTES - 1)
#define MOST_SEARCHED (63 - OVERRUN)

struct sets {
	const struct pattern_set *first;
	unsigned count;
};

static void emit_expect_set(struct code *code, int offset, const struct pattern_set *set,
			    struct label differ)
{
	struct label found = code_label(code);

	emit_load(code, 1, R1, R9, offset);
	for (int byte = 0; byte <= UINT8_MAX; byte++) {
		if (byte && set->has[byte] && !set->has[byte - 1])
			emit_branch_constant(code, BPF_JLT, R1, byte, differ);
		if (set->has[byte] && byte < UINT8_MAX && !set->has[byte + 1])
			emit_branch_constant(code, BPF_JLE, R1, byte, found);
	}
	if (!set->has[UINT8_MAX])
		emit_jump(code, differ);
	code_place(code, found);
}

/* Jumps unless the bytes at R9 + `offset` match. */
static void emit_expect_sets(struct code *code, int offset, struct sets sets, struct label differ)
{
	g_autofree char *bytes = g_malloc0(sets.count + 1);

	for (unsigned i = 0; i < sets.count; i++)
		bytes[i] = (char)pattern_set_only(&sets.first[i]);
	for (unsigned i = 0; i < sets.count;) {
		struct text plain = {bytes + i, strlen(bytes + i)};

		if (plain.length)
			emit_expect_bytes(code, offset + i, plain, differ);
		else
			emit_expect_set(code, offset + i, &sets.first[i], differ);
		i += MAX(plain.length, 1);
	}
}

/* For each byte, the bits of the state that it lets a match advance to. */
static void emit_table(struct code *code, struct sets sets, unsigned entry_size)
{
	unsigned per_word = sizeof(uint64_t) / entry_size;
	uint64_t loaded = 0;

	for (unsigned byte = 0; byte <= UINT8_MAX; byte += per_word) {
		uint64_t word = 0;

		for (unsigned i = 0; i < per_word; i++) {
			uint64_t entry = ((1ULL << OVERRUN) - 1) << (sets.count + 1);

			for (unsigned j = 0; j < sets.count; j++)
				entry |= (uint64_t)sets.first[j].has[byte + i] << (j + 1);
			word |= entry << (8 * entry_size * i);
		}
		if (word != loaded)
			emit_constant(code, R1, word);
		loaded = word;
		emit_store(code, sizeof(word), SCRATCH, text_table(code) + (int)(byte * entry_size),
			   R1);
	}
}

/* The bits of the state that stay once they are set, since a star comes next. */
static uint64_t stars_of(struct sets sets)
{
	uint64_t stars = 1ULL << sets.count;

	for (unsigned i = 0; i < sets.count; i++)
		stars |= (uint64_t)sets.first[i].follows_star << i;
	return stars;
}

/* R0 is the state and R4 its stars. */
static void emit_step(struct code *code, int offset, unsigned entry_size)
{
	emit_load(code, 1, R1, R5, offset);
	emit_alu_constant(code, BPF_LSH, R1, g_bit_nth_lsf(entry_size, -1));
	emit_alu(code, BPF_ADD, R1, SCRATCH);
	emit_load(code, entry_size, R1, R1, text_table(code));
	emit_move(code, R2, R0);
	emit_alu(code, BPF_AND, R2, R4);
	emit_alu_constant(code, BPF_LSH, R0, 1);
	emit_alu(code, BPF_AND, R0, R1);
	emit_alu(code, BPF_OR, R0, R2);
}

/* Jumps unless the sets are in the R8 bytes of the copy from `offset` on. Keeps R9. */
static void emit_search(struct comparison_code *comparison, int offset, struct sets sets,
			unsigned longest, struct outcomes outcomes)
{
	struct code *code = comparison->code;
	struct label round = code_label(code);
	unsigned bits = sets.count + 1 + OVERRUN;
	unsigned entry_size = bits <= 16 ? 2 : bits <= 32 ? 4 : 8;

	longest = emit_within_reach(comparison, longest, outcomes);
	emit_table(code, sets, entry_size);
	emit_constant(code, R0, 1);
	emit_constant(code, R3, 0);
	emit_constant(code, R4, stars_of(sets));
	emit_address(code, R5, SCRATCH, text_copy(code) + offset);

	code_place(code, round);
	for (int i = 0; i < ROUND_BYTES; i++)
		emit_step(code, i, entry_size);
	emit_alu_constant(code, BPF_ADD, R5, ROUND_BYTES);
	emit_next_round(comparison, round, longest);

	emit_alu(code, BPF_RSH, R0, R3);
	emit_alu_constant(code, BPF_RSH, R0, sets.count);
	emit_alu_constant(code, BPF_AND, R0, 1);
	emit_branch_constant(code, BPF_JEQ, R0, 0, outcomes.no);
}

/* Jumps unless all that follows the head matches. False if some of it could not be looked at. */
static bool emit_rest(struct comparison_code *comparison, const struct side *side, unsigned head,
		      struct sets middle, struct sets tail, struct outcomes outcomes)
{
	struct code *code = comparison->code;
	bool is_whole = middle.count <= MOST_SEARCHED;

	emit_text_copy(code, side, outcomes);
	emit_branch_constant(code, BPF_JLT, R8, head + middle.count + tail.count, outcomes.no);
	if (middle.count) {
		/* The verifier would walk the loop anew for each path through the tail. */
		emit_store(code, sizeof(uint64_t), SCRATCH, IN_SCRATCH(work), R8);
		emit_address(code, R8, R8, -(int)(head + tail.count));
		middle.count = MIN(middle.count, MOST_SEARCHED);
		emit_search(comparison, head, middle, text_longest(side) - head - tail.count,
			    outcomes);
	}
	if (middle.count && tail.count) {
		emit_load(code, sizeof(uint64_t), R8, SCRATCH, IN_SCRATCH(work));
		emit_branch_constant(code, BPF_JGT, R8,
				     scratch_string_bytes(code->has_wide_scratch), outcomes.unsure);
	}
	if (tail.count) {
		emit_address(code, R9, SCRATCH, text_copy(code) - (int)tail.count);
		emit_alu(code, BPF_ADD, R9, R8);
		emit_expect_sets(code, 0, tail, outcomes.no);
	}
	return is_whole;
}

void emit_glob(struct comparison_code *comparison, const struct side *side, struct text glob,
	       struct outcomes outcomes)
{
	struct code *code = comparison->code;
	owned(pattern) pattern = pattern_parse(glob, text_is_counted(side), text_longest(side) + 1);
	const struct pattern_set *sets = (struct pattern_set *)pattern->sets->data;
	unsigned count = pattern->sets->len, head = 0, tail = count;
	bool is_exact = !pattern->is_inexact;

	if (count > text_longest(side)) {
		emit_outcome(code, false, outcomes);
		return;
	}
	while (head < count && !sets[head].follows_star)
		head++;
	while (!pattern->ends_with_star && tail > head && !sets[--tail].follows_star)
		continue;

	if (head || !pattern->ends_with_star) {
		emit_text_length(code, side, R8);
		emit_branch_constant(code, BPF_JLT, R8, count, outcomes.no);
		emit_text_address(code, side, R9);
		emit_expect_sets(code, 0, (struct sets){sets, head}, outcomes.no);
	}
	if (head < count)
		is_exact &=
			emit_rest(comparison, side, head, (struct sets){sets + head, tail - head},
				  (struct sets){sets + tail, count - tail}, outcomes);

	if (head == count && !pattern->ends_with_star && text_is_counted(side))
		emit_decision_constant(code, BPF_JEQ, R8, count, outcomes);
	else if (head == count && !pattern->ends_with_star)
		emit_text_ends(code, count, outcomes);
	else if (is_exact)
		emit_outcome(code, true, outcomes);
	else
		emit_unsure(comparison, outcomes);
}
