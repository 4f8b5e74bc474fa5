/*
 * The programs' side of table.h. An end's code is there once for each kind of site, and the
 * verifier is slow on branches within a loop, so its loops over the ways have none.
 */
#include "fs/engine/bpf/counters.h"
#include "fs/engine/spans/table.h"

#define STEP R8 /* through the ways of both sets */
#define WAY R9	/* struct span_way */

#define WORD ((int)sizeof(uint64_t))
#define BOTH_SETS (2 * WAYS_IN_SET)
#define MOST_ATTEMPTS 4
#define MOST_REMOVED 2 /* by one hit */

#define EMPTIER (1 << STATE_EMPTIERS)
#define FILLER (1 << STATE_FILLERS)
#define ALL_EMPTIERS (FILLER - EMPTIER)
#define ALL_CLAIMS ((1 << STATE_TAG) - 1)
#define IS_FULL (1 << STATE_TAG) /* each tag is odd */
#define TURN_BITS (64 - STATE_TURN)
#define TAG_BITS (STATE_TURN - STATE_TAG)
#define SET_BITS 24 /* of a hash, which are no part of the tag */

#define CHECKSUM_FACTOR 0x9fb21c651e98df25

/* In the scratch. The verifier forgets what these were, so that its paths meet. */
#define FIRST_WAY(half) work[half]
#define TAG work[2]
#define NUMBER work[3] /* of a way */
#define REMOVED work[4]
#define CHECKSUM work[5]
#define SEEN_STATE work[6]
#define OLDEST work[7]
#define SHUFFLE work[8]
#define MATCHES work[9] /* four bits for each step, the first on top: 1 if its way has the tag */

#define IN_WAY(member) ((int)offsetof(struct span_way, member))
#define IN_RECORD(member) ((int)offsetof(struct span_record, member))

static void emit_find_sets(struct code *code, const struct span_table *table)
{
	for (unsigned half = 0; half < 2; half++) {
		EMIT_GET(code, R0, span.hashes[half]);
		emit_alu_constant(code, BPF_AND, R0, (1 << SET_BITS) - 1);
		emit_alu_constant(code, BPF_MUL, R0, (int32_t)table->sets_in_half);
		emit_alu_constant(code, BPF_RSH, R0, SET_BITS);
		emit_address(code, R0, R0, (int)(half * table->sets_in_half));
		emit_alu_constant(code, BPF_MUL, R0, WAYS_IN_SET);
		EMIT_SET(code, FIRST_WAY(half), R0);
	}
	EMIT_GET(code, R0, span.hashes[0]);
	emit_alu_constant(code, BPF_RSH, R0, 64 - TAG_BITS);
	emit_alu_constant(code, BPF_OR, R0, 1);
	EMIT_SET(code, TAG, R0);
}

/* to = the way whose number is in R0, and which begins a row of so many. Keeps R0. */
static void emit_way(struct code *code, const struct span_table *table, enum bpf_register to,
		     unsigned row, struct label impossible)
{
	emit_branch_constant(code, BPF_JGT, R0, (int32_t)(span_table_ways(table) - row),
			     impossible);
	emit_move(code, R2, R0);
	emit_alu_constant(code, BPF_MUL, R2, sizeof(struct span_way));
	emit_shared(code, to, table->ways, 0);
	emit_alu(code, BPF_ADD, to, R2);
}

/* R0 = the record of the way NUMBER. */
static void emit_record(struct code *code, const struct span_table *table, struct label impossible)
{
	EMIT_GET(code, R0, NUMBER);
	emit_store(code, sizeof(uint32_t), R10, -WORD, R0);
	emit_map(code, R1, table->records);
	emit_address(code, R2, R10, -WORD);
	emit_call(code, BPF_FUNC_map_lookup_elem);
	emit_branch_constant(code, BPF_JEQ, R0, 0, impossible);
}

/* Copies the whole blocks that hold R2 bytes, from R3 to R1. */
static void emit_copy_blocks(struct code *code, const struct span_table *table,
			     struct label impossible)
{
	emit_alu_constant(code, BPF_ADD, R2, SPAN_BLOCK - 1);
	emit_alu_constant(code, BPF_AND, R2, -SPAN_BLOCK);
	emit_branch_constant(code, BPF_JGT, R2, (int32_t)table->record_bytes, impossible);
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

/* R0 = that of the blocks that hold R1 bytes, from `offset` in the scratch. */
static void emit_checksum(struct code *code, const struct span_table *table, int offset)
{
	struct label again = code_label(code), done = code_label(code);

	EMIT_GET(code, R0, span.seal);
	emit_alu(code, BPF_ADD, R0, R1);
	emit_constant(code, R2, 0);
	emit_constant(code, R4, CHECKSUM_FACTOR);
	code_place(code, again);
	emit_move(code, R3, SCRATCH);
	emit_alu(code, BPF_ADD, R3, R2);
	for (int at = 0; at < SPAN_BLOCK; at += WORD) {
		emit_load(code, WORD, R5, R3, offset + at);
		emit_alu(code, BPF_XOR, R0, R5);
		emit_alu(code, BPF_MUL, R0, R4);
	}
	emit_move(code, R5, R0);
	emit_alu_constant(code, BPF_RSH, R5, 32);
	emit_alu(code, BPF_XOR, R0, R5);
	emit_alu_constant(code, BPF_ADD, R2, SPAN_BLOCK);
	emit_branch(code, BPF_JGE, R2, R1, done);
	emit_branch_constant(code, BPF_JLT, R2, (int32_t)table->record_bytes, again);
	code_place(code, done);
}

static void emit_tag_of(struct code *code, enum bpf_register state)
{
	emit_alu_constant(code, BPF_LSH, state, TURN_BITS);
	emit_alu_constant(code, BPF_RSH, state, TURN_BITS + STATE_TAG);
}

static void emit_add_state(struct code *code, int32_t change)
{
	emit_constant(code, R1, change);
	emit_atomic_add(code, WORD, WAY, IN_WAY(state), R1);
}

/* Of a way that was claimed for that in SEEN_STATE. The claim gives way to `claim`, if not 0. */
static void emit_empty(struct code *code, int32_t claim)
{
	EMIT_GET(code, R0, SEEN_STATE);
	emit_tag_of(code, R0);
	emit_alu_constant(code, BPF_LSH, R0, STATE_TAG);
	emit_constant(code, R1, (UINT64_C(1) << STATE_TURN) + claim - EMPTIER);
	emit_alu(code, BPF_SUB, R1, R0);
	emit_atomic_add(code, WORD, WAY, IN_WAY(state), R1);
}

/* Of two starts that were kept at the same moment, the later counts. */
static void emit_read_if_later(struct code *code, const struct span_table *table)
{
	struct label done = code_label(code);

	emit_load(code, WORD, R0, WAY, IN_WAY(time));
	BEGIN_GET(code, R1, header.time);
	emit_branch(code, BPF_JLT, R0, R1, done);
	EMIT_SET(code, CHECKSUM, R0);
	emit_record(code, table, done);
	emit_load(code, WORD, R1, R0, IN_RECORD(checksum));
	EMIT_GET(code, R2, CHECKSUM);
	emit_alu(code, BPF_SUB, R1, R2);
	EMIT_GET(code, R2, SEEN_STATE);
	emit_alu_constant(code, BPF_RSH, R2, STATE_TURN);
	emit_alu(code, BPF_SUB, R1, R2);
	EMIT_SET(code, CHECKSUM, R1);
	emit_load(code, WORD, R2, R0, IN_RECORD(size));
	EMIT_SET(code, begin_size, R2);
	emit_address(code, R1, SCRATCH, IN_BEGIN(code->has_wide_scratch, header));
	emit_address(code, R3, R0, IN_RECORD(bytes));
	emit_copy_blocks(code, table, done);
	code_place(code, done);
}

/*
 * An end reads the record, but leaves one that is later than itself. Where two claims meet, both
 * may fail, so they spoil the record for any later end.
 */
static void emit_remove_way(struct code *code, const struct span_table *table, bool is_end,
			    struct label next)
{
	struct label contested = code_label(code), withdraw = code_label(code);

	emit_add_state(code, EMPTIER);
	emit_load(code, WORD, R0, WAY, IN_WAY(state));
	EMIT_SET(code, SEEN_STATE, R0);
	emit_tag_of(code, R0);
	EMIT_GET(code, R1, TAG);
	emit_branch(code, BPF_JNE, R0, R1, withdraw);
	if (is_end) {
		emit_load(code, WORD, R0, WAY, IN_WAY(time));
		EMIT_GET(code, R1, header.time);
		emit_branch(code, BPF_JGT, R0, R1, withdraw);
	}
	EMIT_GET(code, R0, SEEN_STATE);
	emit_alu_constant(code, BPF_AND, R0, ALL_EMPTIERS);
	emit_branch_constant(code, BPF_JNE, R0, EMPTIER, contested);
	if (is_end)
		emit_read_if_later(code, table);
	emit_empty(code, 0);
	EMIT_GET(code, R0, REMOVED);
	emit_alu_constant(code, BPF_ADD, R0, 1);
	EMIT_SET(code, REMOVED, R0);
	emit_jump(code, next);

	code_place(code, contested);
	emit_constant(code, R0, 1);
	emit_atomic_add(code, WORD, WAY, IN_WAY(time), R0);
	code_place(code, withdraw);
	emit_add_state(code, -EMPTIER);
}

/* R0 = the first way of the set whose index, times WORD, is in R0. */
static void emit_first_way(struct code *code)
{
	emit_alu_constant(code, BPF_AND, R0, WORD);
	emit_move(code, R1, SCRATCH);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, WORD, R0, R1, IN_SCRATCH(FIRST_WAY(0)));
}

_Static_assert(WAYS_IN_SET == WORD, "STEP has the index of its set where emit_first_way wants it");

/* Sets WAY and NUMBER to those of the step in R3, which it keeps. */
static void emit_way_at_step(struct code *code, const struct span_table *table,
			     struct label impossible)
{
	emit_move(code, R0, R3);
	emit_first_way(code);
	emit_move(code, R1, R3);
	emit_alu_constant(code, BPF_AND, R1, WAYS_IN_SET - 1);
	emit_alu(code, BPF_ADD, R0, R1);
	EMIT_SET(code, NUMBER, R0);
	emit_way(code, table, WAY, 1, impossible);
}

/* Sets MATCHES, and leaves it in R3. */
static void emit_find_matches(struct code *code, const struct span_table *table,
			      struct label impossible)
{
	struct label again = code_label(code);

	emit_constant(code, R3, 0);
	EMIT_GET(code, R4, TAG);
	emit_alu_constant(code, BPF_LSH, R4, STATE_TAG);
	emit_constant(code, R5, ((UINT64_C(1) << TAG_BITS) - 1) << STATE_TAG);
	emit_constant(code, STEP, 0);
	code_place(code, again);
	emit_move(code, R0, STEP);
	emit_first_way(code);
	emit_way(code, table, WAY, WAYS_IN_SET, impossible);
	for (int i = 0; i < WAYS_IN_SET; i++) {
		emit_load(code, WORD, R0, WAY, i * (int)sizeof(struct span_way) + IN_WAY(state));
		emit_alu(code, BPF_XOR, R0, R4);
		emit_alu(code, BPF_AND, R0, R5);
		emit_alu_constant(code, BPF_SUB, R0, 1);
		emit_alu_constant(code, BPF_RSH, R0, 63);
		emit_alu_constant(code, BPF_LSH, R3, 4);
		emit_alu(code, BPF_OR, R3, R0);
	}
	emit_alu_constant(code, BPF_ADD, STEP, WAYS_IN_SET);
	emit_branch_constant(code, BPF_JLT, STEP, BOTH_SETS, again);
	EMIT_SET(code, MATCHES, R3);
}

/* Clears the lowest bit that is set. Spoils R0. */
static void emit_drop_match(struct code *code, enum bpf_register matches)
{
	emit_address(code, R0, matches, -1);
	emit_alu(code, BPF_AND, matches, R0);
}

/*
 * Starts of one key that come at the same moment each fill a way. If there are more than this hit
 * removes, all are spoilt, and later hits remove the rest.
 */
static void emit_spoil_crowd(struct code *code, const struct span_table *table)
{
	struct label again = code_label(code), done = code_label(code);

	for (int i = 0; i < MOST_REMOVED; i++)
		emit_drop_match(code, R3);
	emit_branch_constant(code, BPF_JEQ, R3, 0, done);
	EMIT_GET(code, R4, MATCHES);
	emit_constant(code, R3, 0);
	code_place(code, again);
	emit_way_at_step(code, table, done);
	emit_move(code, R0, R4);
	emit_alu_constant(code, BPF_RSH, R0, 60);
	emit_atomic_add(code, WORD, WAY, IN_WAY(time), R0);
	emit_alu_constant(code, BPF_LSH, R4, 4);
	emit_alu_constant(code, BPF_ADD, R3, 1);
	emit_branch_constant(code, BPF_JLT, R3, BOTH_SETS, again);
	code_place(code, done);
}

/* Takes one out of MATCHES and leaves its step in R3, or jumps. */
static void emit_next_match(struct code *code, struct label none)
{
	EMIT_GET(code, R3, MATCHES);
	emit_branch_constant(code, BPF_JEQ, R3, 0, none);
	emit_move(code, R1, R3);
	emit_drop_match(code, R1);
	EMIT_SET(code, MATCHES, R1);
	emit_alu(code, BPF_SUB, R3, R1);
	emit_constant(code, R0, 0xfedcba9876543210); /* the product has one of its digits on top */
	emit_alu(code, BPF_MUL, R3, R0);
	emit_alu_constant(code, BPF_RSH, R3, 60);
}

/* Empties the ways that have the key, and counts them in REMOVED. */
static void emit_remove_key(struct code *code, const struct span_table *table, bool is_end)
{
	const enum bpf_register rounds = R8;
	struct label again = code_label(code), next = code_label(code), done = code_label(code);

	EMIT_SET_CONSTANT(code, REMOVED, 0);
	emit_find_matches(code, table, done);
	emit_spoil_crowd(code, table);
	emit_constant(code, rounds, 0);
	code_place(code, again);
	emit_next_match(code, done);
	emit_way_at_step(code, table, done);
	emit_remove_way(code, table, is_end, next);
	code_place(code, next);
	emit_alu_constant(code, BPF_ADD, rounds, 1);
	emit_branch_constant(code, BPF_JLT, rounds, MOST_REMOVED, again);
	code_place(code, done);
}

/* Counts the REMOVED starts, less so many, as unpaired. */
static void emit_count_removed(struct code *code, const struct span_table *table, int32_t less)
{
	struct label done = code_label(code);

	EMIT_GET(code, R0, REMOVED);
	emit_branch_constant(code, BPF_JLE, R0, less, done);
	emit_count(code, table->unpaired, 0);
	EMIT_GET(code, R0, REMOVED);
	emit_alu_constant(code, BPF_SUB, R0, less + 1);
	emit_atomic_add(code, WORD, R1, 0, R0);
	code_place(code, done);
}

void emit_span_take(struct code *code, const struct span_table *table, struct label unpaired)
{
	struct label alone = code_label(code), paired = code_label(code);

	emit_find_sets(code, table);
	emit_store_constant(code, WORD, SCRATCH, IN_BEGIN(code->has_wide_scratch, header.time), 0);
	EMIT_SET_CONSTANT(code, begin_size, 0);
	emit_remove_key(code, table, true);
	EMIT_GET(code, R1, begin_size);
	emit_branch_constant(code, BPF_JEQ, R1, 0, alone);
	emit_checksum(code, table, IN_BEGIN(code->has_wide_scratch, header));
	EMIT_GET(code, R1, CHECKSUM);
	emit_branch(code, BPF_JEQ, R0, R1, paired);

	code_place(code, alone);
	emit_count_removed(code, table, 0);
	emit_count(code, table->unpaired, 0);
	emit_jump(code, unpaired);
	code_place(code, paired);
	emit_count_removed(code, table, 1);
}

/* Sets NUMBER and SEEN_STATE to those of the first empty way, or else of the oldest. Keeps R9. */
static void emit_choose_way(struct code *code, const struct span_table *table)
{
	struct label again = code_label(code), is_full = code_label(code), next = code_label(code),
		     chosen = code_label(code);

	EMIT_SET_CONSTANT(code, NUMBER, -1);
	EMIT_SET_CONSTANT(code, OLDEST, -1);
	emit_constant(code, STEP, 0);
	code_place(code, again);
	EMIT_GET(code, R3, SHUFFLE);
	emit_alu(code, BPF_XOR, R3, STEP);
	emit_move(code, R0, R3);
	emit_alu_constant(code, BPF_MUL, R0, WORD);
	emit_first_way(code);
	emit_alu_constant(code, BPF_RSH, R3, 1);
	emit_alu(code, BPF_ADD, R0, R3);
	emit_way(code, table, R1, 1, next);
	emit_load(code, WORD, R2, R1, IN_WAY(state));
	emit_branch_constant(code, BPF_JSET, R2, ALL_CLAIMS, next);
	emit_branch_constant(code, BPF_JSET, R2, IS_FULL, is_full);
	EMIT_SET(code, NUMBER, R0);
	EMIT_SET(code, SEEN_STATE, R2);
	emit_jump(code, chosen);
	code_place(code, is_full);
	emit_load(code, WORD, R3, R1, IN_WAY(time));
	EMIT_GET(code, R4, OLDEST);
	emit_branch(code, BPF_JGE, R3, R4, next);
	EMIT_SET(code, OLDEST, R3);
	EMIT_SET(code, NUMBER, R0);
	EMIT_SET(code, SEEN_STATE, R2);

	code_place(code, next);
	emit_alu_constant(code, BPF_ADD, STEP, 1);
	emit_branch_constant(code, BPF_JLT, STEP, BOTH_SETS, again);
	code_place(code, chosen);
}

/* Claims the way at R1, and jumps if nobody else has and it is still in SEEN_STATE. */
static void emit_try_claim(struct code *code, int32_t claim, struct label won)
{
	emit_constant(code, R2, claim);
	emit_atomic_add(code, WORD, R1, IN_WAY(state), R2);
	emit_load(code, WORD, R0, R1, IN_WAY(state));
	emit_alu(code, BPF_SUB, R0, R2);
	EMIT_GET(code, R2, SEEN_STATE);
	emit_branch(code, BPF_JEQ, R0, R2, won);
	emit_constant(code, R2, -claim);
	emit_atomic_add(code, WORD, R1, IN_WAY(state), R2);
}

/* Sets WAY and NUMBER to an empty way that it has claimed. Two who collide choose anew at random.
 */
static void emit_claim_way(struct code *code, const struct span_table *table, struct label none)
{
	const enum bpf_register attempts = R9;
	struct label again = code_label(code), is_full = code_label(code), lost = code_label(code),
		     evict = code_label(code), got = code_label(code), done = code_label(code);

	emit_constant(code, attempts, 0);
	EMIT_SET_CONSTANT(code, SHUFFLE, 0);
	code_place(code, again);
	emit_choose_way(code, table);
	EMIT_GET(code, R0, NUMBER);
	emit_way(code, table, R1, 1, lost);
	EMIT_GET(code, R0, SEEN_STATE);
	emit_branch_constant(code, BPF_JSET, R0, IS_FULL, is_full);
	emit_try_claim(code, FILLER, got);
	emit_jump(code, lost);
	code_place(code, is_full);
	emit_try_claim(code, EMPTIER, evict);
	code_place(code, lost);
	emit_call(code, BPF_FUNC_get_prandom_u32);
	emit_alu_constant(code, BPF_AND, R0, BOTH_SETS - 1);
	EMIT_SET(code, SHUFFLE, R0);
	emit_alu_constant(code, BPF_ADD, attempts, 1);
	emit_branch_constant(code, BPF_JLT, attempts, MOST_ATTEMPTS, again);
	emit_jump(code, none);

	code_place(code, evict);
	emit_move(code, WAY, R1);
	emit_empty(code, FILLER);
	emit_count(code, table->unpaired, 0);
	emit_jump(code, done);
	code_place(code, got);
	emit_move(code, WAY, R1);
	code_place(code, done);
}

static void emit_fill(struct code *code, const struct span_table *table)
{
	struct label written = code_label(code);

	EMIT_GET(code, R0, header.time);
	emit_store(code, WORD, WAY, IN_WAY(time), R0);
	emit_record(code, table, written);
	emit_load(code, WORD, R1, WAY, IN_WAY(state));
	emit_alu_constant(code, BPF_RSH, R1, STATE_TURN);
	EMIT_GET(code, R2, CHECKSUM);
	emit_alu(code, BPF_ADD, R1, R2);
	EMIT_GET(code, R2, header.time);
	emit_alu(code, BPF_ADD, R1, R2);
	emit_store(code, WORD, R0, IN_RECORD(checksum), R1);
	EMIT_GET(code, R2, size);
	emit_store(code, WORD, R0, IN_RECORD(size), R2);
	emit_address(code, R1, R0, IN_RECORD(bytes));
	emit_address(code, R3, SCRATCH, IN_SCRATCH(header));
	emit_copy_blocks(code, table, written);
	code_place(code, written);
	EMIT_GET(code, R0, TAG);
	emit_alu_constant(code, BPF_LSH, R0, STATE_TAG);
	emit_alu_constant(code, BPF_SUB, R0, FILLER);
	emit_atomic_add(code, WORD, WAY, IN_WAY(state), R0);
}

void emit_span_put(struct code *code, const struct span_table *table)
{
	struct label none = code_label(code), done = code_label(code);

	EMIT_GET(code, R1, size);
	emit_checksum(code, table, IN_SCRATCH(header));
	EMIT_SET(code, CHECKSUM, R0);
	emit_find_sets(code, table);
	emit_remove_key(code, table, false);
	emit_count_removed(code, table, 0);
	emit_claim_way(code, table, none);
	emit_fill(code, table);
	emit_jump(code, done);
	code_place(code, none);
	emit_count(code, table->unpaired, 0);
	code_place(code, done);
}
