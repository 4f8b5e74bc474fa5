/*
 * Only the daemon can make a key's text, so a program hashes all that the text depends on. Hits
 * with the same text may well get different hashes.
 */
#include "fs/engine/summary/key_code.h"

#include "fs/engine/bpf/loop.h"
#include "fs/engine/compile/filter/side.h"
#include "fs/engine/compile/value/string_code.h"

#define MULTIPLIER R5
#define PLACE R8
#define HASH R9

#define BLOCK_BITS 6 /* a round of the loop over long strings takes 2^this bytes */

/* PLACE = the column's in the row of the site whose number is in R0. */
static void emit_place_in_row(struct code *code, const struct places *places, unsigned column,
			      struct label impossible)
{
	emit_branch_constant(code, BPF_JGE, R0, (int32_t)places->rows, impossible);
	emit_alu_constant(code, BPF_MUL, R0,
			  (int32_t)(places->column_count * sizeof(struct place)));
	emit_shared(code, PLACE, places->map, column * sizeof(struct place));
	emit_alu(code, BPF_ADD, PLACE, R0);
}

static void emit_find_place(struct code *code, const struct places *places, unsigned column,
			    struct label impossible)
{
	struct label found = code_label(code);

	EMIT_GET(code, R0, header.site);
	emit_place_in_row(code, places, column, impossible);
	if (!places->columns[column].can_be_in_begin)
		return;
	EMIT_LOAD(code, R0, PLACE, place, form);
	emit_branch_constant(code, BPF_JNE, R0, PLACE_IN_BEGIN, found);
	BEGIN_GET(code, R0, header.site);
	emit_address(code, R0, R0, (int)places->first_begin_row);
	emit_place_in_row(code, places, column, impossible);
	code_place(code, found);
}

/* Makes an offset from the scratch's very start an address. Nothing begins past the values. */
static void emit_in_scratch(struct code *code, enum bpf_register offset, struct label impossible)
{
	int lead = scratch_lead(code->has_wide_scratch);
	int last = lead + IN_SCRATCH(values) + scratch_value_bytes(code->has_wide_scratch);

	emit_branch_constant(code, BPF_JGT, offset, last, impossible);
	emit_alu(code, BPF_ADD, offset, SCRATCH);
	emit_address(code, offset, offset, -lead);
}

/* R0 = the status of the place's value. Jumps to `none` if the site has none. */
static void emit_status(struct code *code, struct label none, struct label impossible)
{
	EMIT_LOAD(code, R0, PLACE, place, form);
	emit_branch_constant(code, BPF_JEQ, R0, PLACE_NONE, none);
	EMIT_LOAD(code, R0, PLACE, place, status);
	emit_in_scratch(code, R0, impossible);
	emit_load(code, 1, R0, R0, 0);
}

/* R1 = the place's number, at the top of the word; R2 = the bits below it. */
static void emit_raised_number(struct code *code, struct label impossible)
{
	EMIT_LOAD(code, R1, PLACE, place, offset);
	emit_in_scratch(code, R1, impossible);
	emit_load(code, WORD, R1, R1, 0);
	EMIT_LOAD(code, R2, PLACE, place, unused_bits);
	emit_alu(code, BPF_LSH, R1, R2);
}

/* Into R1. Of the sites of a call, the one that is the whole of it has no beginning. */
static void emit_builtin_number(struct code *code, const struct counts *counts,
				const struct selector *selector)
{
	const struct event_layout *layout = counts->options.layout;
	struct label done = code_label(code);

	if (selector->builtin == BUILTIN_DURATION) {
		emit_constant(code, R1, 0);
		if (!layout->plan->start && !plan_pairs_calls(layout->plan))
			return;
		EMIT_GET(code, R0, begin_size);
		emit_branch_constant(code, BPF_JEQ, R0, 0, done);
		emit_side_number(code, &(struct side){.kind = SIDE_DURATION}, R1);
		code_place(code, done);
		return;
	}

	struct event_sites sites = {.hit = layout->sites,
				    .clock_offset = counts->options.engine->clock_offset};
	struct side side = side_find(&sites, selector);
	emit_side_number(code, &side, R1);
}

/* R1 = the value, R3 = its kind; or jumps to `none`. */
static void emit_field_number(struct code *code, const struct places *places, struct label none,
			      struct label impossible)
{
	struct label extended = code_label(code), done = code_label(code);

	emit_find_place(code, places, places->key_columns, impossible);
	emit_status(code, none, impossible);
	emit_branch_constant(code, BPF_JEQ, R0, VALUE_FAULTED, none);
	emit_raised_number(code, impossible);
	emit_move(code, R3, R1);
	emit_alu(code, BPF_ARSH, R1, R2);
	EMIT_LOAD(code, R0, PLACE, place, is_extended);
	emit_branch_constant(code, BPF_JNE, R0, 0, extended);
	emit_move(code, R1, R3);
	emit_alu(code, BPF_RSH, R1, R2);
	code_place(code, extended);
	EMIT_LOAD(code, R3, PLACE, place, kind);
	EMIT_LOAD(code, R0, PLACE, place, is_bool);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	emit_is_nonzero(code, R1);
	code_place(code, done);
}

/* As bucket_of. It halves the range of shifts without a branch, which the verifier would follow. */
static void emit_bucket(struct code *code)
{
	code_comment(code, "its bucket");
	EMIT_GET(code, R1, HIT_VALUE);
	EMIT_GET(code, R3, HIT_KIND);
	emit_alu_constant(code, BPF_LSH, R3, 62);
	emit_alu(code, BPF_AND, R3, R1);
	emit_alu_constant(code, BPF_ARSH, R3, 63);
	emit_apply_sign(code, R1, R3);
	emit_constant(code, R2, 0);
	for (int power = 5; power >= 0; power--) {
		emit_move(code, R0, R1);
		emit_alu_constant(code, BPF_RSH, R0, BUCKET_PRECISION + (1 << power));
		emit_alu_constant(code, BPF_NEG, R0, 0);
		emit_alu_constant(code, BPF_ARSH, R0, 63);
		emit_alu_constant(code, BPF_AND, R0, 1 << power);
		emit_alu(code, BPF_RSH, R1, R0);
		emit_alu(code, BPF_ADD, R2, R0);
	}
	emit_alu_constant(code, BPF_LSH, R2, BUCKET_PRECISION);
	emit_alu(code, BPF_ADD, R1, R2);
	emit_apply_sign(code, R1, R3);
	emit_alu_constant(code, BPF_ADD, R1, BUCKET_OF_ZERO);
	EMIT_SET(code, HIT_BUCKET, R1);
}

void emit_find_value(struct code *code, const struct counts *counts, struct label impossible)
{
	const struct aggregation *aggregation = counts->options.aggregation;
	struct label done = code_label(code);

	if (!counts->has_value)
		return;
	code_comment(code, "the value, %s", aggregation->value_name);
	if (has_column(&aggregation->value)) {
		EMIT_SET_CONSTANT(code, HIT_KIND, NUMBER_NONE);
		emit_field_number(code, counts->places, done, impossible);
		EMIT_SET(code, HIT_KIND, R3);
	} else {
		emit_builtin_number(code, counts, &aggregation->value);
		EMIT_SET_CONSTANT(code, HIT_KIND, NUMBER_UNSIGNED);
	}
	EMIT_SET(code, HIT_VALUE, R1);
	emit_bucket(code);
	code_place(code, done);
}

/*
 * A product carries each bit upwards, and reversing its bytes brings the best mixed ones down.
 * After only one such round, a change in the top byte could be undone by the next word.
 */
static void emit_mix(struct code *code, enum bpf_register word)
{
	emit_alu(code, BPF_XOR, HASH, word);
	for (int round = 0; round < 2; round++) {
		emit_alu(code, BPF_MUL, HASH, MULTIPLIER);
		emit_reverse_bytes(code, HASH);
	}
}

static void emit_mix_memory(struct code *code, enum bpf_register base, int offset, int bytes)
{
	for (int at = offset; at < offset + bytes; at += WORD) {
		emit_load(code, WORD, R0, base, at);
		emit_mix(code, R0);
	}
}

/* R4 rounds, from R3 on. The verifier of Linux 5.10 learns nothing from `!= 0`. */
static void emit_mix_rounds(struct code *code, int bytes)
{
	struct label again = code_label(code), done = code_label(code);

	code_place(code, again);
	emit_branch_constant(code, BPF_JLT, R4, 1, done);
	emit_mix_memory(code, R3, 0, bytes);
	emit_alu_constant(code, BPF_ADD, R3, bytes);
	emit_alu_constant(code, BPF_SUB, R4, 1);
	emit_jump(code, again);
	code_place(code, done);
}

/* R3 = the end of the whole pieces of that size, among the R2 bytes at R1; R4 = the bytes left. */
static void emit_skip_pieces(struct code *code, int size)
{
	emit_move(code, R3, R2);
	emit_alu_constant(code, BPF_AND, R3, -size);
	emit_alu(code, BPF_ADD, R3, R1);
	emit_move(code, R4, R2);
	emit_alu_constant(code, BPF_AND, R4, size - 1);
}

/*
 * Mixes the R2 bytes at offset R1. Each loop starts afresh from those two, so the verifier finds
 * the same state after it, however many rounds it took.
 */
static void emit_mix_bytes(struct code *code, unsigned most, struct label impossible)
{
	emit_in_scratch(code, R1, impossible);
	emit_branch_constant(code, BPF_JGT, R2, (int32_t)most, impossible);
	emit_mix(code, R2);
	if (most >> BLOCK_BITS) {
		emit_move(code, R3, R1);
		emit_move(code, R4, R2);
		emit_alu_constant(code, BPF_RSH, R4, BLOCK_BITS);
		emit_mix_rounds(code, 1 << BLOCK_BITS);
	}
	emit_skip_pieces(code, 1 << BLOCK_BITS);
	emit_alu_constant(code, BPF_RSH, R4, 3);
	emit_mix_rounds(code, WORD);

	emit_skip_pieces(code, WORD);
	emit_alu_constant(code, BPF_LSH, R4, 3);
	emit_constant(code, R1, 1);
	emit_alu(code, BPF_LSH, R1, R4);
	emit_alu_constant(code, BPF_SUB, R1, 1);
	emit_load(code, WORD, R0, R3, 0);
	emit_alu(code, BPF_AND, R0, R1);
	emit_mix(code, R0);
}

/* Sets R1 and R2 for emit_mix_bytes. */
static void emit_extent(struct code *code, const struct place_column *column,
			struct label impossible)
{
	struct label done = code_label(code);

	EMIT_LOAD(code, R1, PLACE, place, offset);
	EMIT_LOAD(code, R2, PLACE, place, size);
	if (!column->has_string)
		return;
	EMIT_LOAD(code, R0, PLACE, place, form);
	emit_branch_constant(code, BPF_JNE, R0, PLACE_STRING, done);
	emit_in_scratch(code, R1, impossible);
	emit_load(code, sizeof(uint16_t), R2, R1, offsetof(struct record_string, length));
	emit_load(code, sizeof(uint16_t), R1, R1, offsetof(struct record_string, offset));
	EMIT_LOAD(code, R0, PLACE, place, block);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_alu_constant(code, BPF_AND, R1,
			  code->has_wide_scratch ? 2 * UINT16_MAX + 1 : UINT16_MAX);
	code_place(code, done);
}

static void emit_hash_column(struct code *code, const struct places *places, unsigned index,
			     struct label impossible)
{
	const struct place_column *column = &places->columns[index];
	struct label only_salt = code_label(code), done = code_label(code);

	emit_find_place(code, places, index, impossible);
	EMIT_LOAD(code, R1, PLACE, place, salt);
	if (column->most_bytes) {
		emit_status(code, only_salt, impossible);
		emit_address(code, R2, R0, 1);
		emit_alu(code, BPF_MUL, R1, R2);
		emit_branch_constant(code, BPF_JEQ, R0, VALUE_FAULTED, only_salt);
		emit_alu(code, BPF_XOR, HASH, R1);
		if (column->most_bytes > WORD) {
			emit_extent(code, column, impossible);
			emit_mix_bytes(code, column->most_bytes, impossible);
			emit_jump(code, done);
		} else {
			emit_raised_number(code, impossible);
			emit_alu(code, BPF_RSH, R1, R2);
		}
	}
	code_place(code, only_salt);
	emit_mix(code, R1);
	code_place(code, done);
}

/*
 * Of the record at `header` in the scratch, whose size is at `size`. The site decides how the
 * innermost frames are mended. The stack's header has the pid, and most execs change the name.
 */
static void emit_hash_stack(struct code *code, int header, int size, enum stack_kind kind,
			    struct label impossible)
{
	const int values = header + (int)sizeof(struct record_header);
	const int lead = scratch_lead(code->has_wide_scratch);

	if (!kind)
		return;
	emit_load(code, sizeof(uint32_t), R0, SCRATCH,
		  header + (int)offsetof(struct record_header, site));
	emit_mix(code, R0);
	if (kind & STACK_USER)
		emit_mix_memory(code, SCRATCH, values, COMM_SIZE);
	emit_load(code, sizeof(uint16_t), R1, SCRATCH,
		  header + (int)offsetof(struct record_header, values_size));
	emit_alu_constant(code, BPF_ADD, R1, lead + values + WORD - 1);
	emit_alu_constant(code, BPF_AND, R1, -WORD);
	emit_load(code, sizeof(uint32_t), R2, SCRATCH, size);
	emit_alu_constant(code, BPF_ADD, R2, lead + header);
	emit_alu(code, BPF_SUB, R2, R1);
	emit_mix_bytes(code, MOST_STACK_BYTES, impossible);
}

static void emit_hash_begin_stack(struct code *code, enum stack_kind kind, struct label impossible)
{
	struct label done = code_label(code);

	EMIT_GET(code, R0, begin_size);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	emit_hash_stack(code, IN_BEGIN(code->has_wide_scratch, header), IN_SCRATCH(begin_size),
			kind, impossible);
	code_place(code, done);
}

static void emit_hash_builtin(struct code *code, const struct counts *counts,
			      const struct selector *key, struct label impossible)
{
	const struct count_options *options = &counts->options;
	const struct plan *plan = options->layout->plan;

	switch (key->builtin) {
	case BUILTIN_POINT:
		break;
	case BUILTIN_COMM:
		emit_mix_memory(code, SCRATCH, IN_SCRATCH(values), COMM_SIZE);
		break;
	case BUILTIN_STACK:
		emit_hash_stack(code, IN_SCRATCH(header), IN_SCRATCH(size), options->stack,
				impossible);
		if (plan->kind == PLAN_KERNEL && plan_pairs_calls(plan))
			emit_hash_begin_stack(code, options->stack & STACK_KERNEL, impossible);
		break;
	case BUILTIN_START_STACK:
		emit_hash_begin_stack(code, options->start_stack, impossible);
		break;
	default:
		emit_builtin_number(code, counts, key);
		emit_mix(code, R1);
	}
}

/* Without compare-and-swap, two CPUs cannot share a minimum. */
static void emit_seed(struct code *code, const struct counts *counts)
{
	emit_constant(code, MULTIPLIER, HASH_MULTIPLIER);
	emit_constant(code, HASH, counts->seed);
	if (!counts->has_value)
		return;
	EMIT_GET(code, R0, HIT_KIND);
	if (!counts->has_atomics) {
		EMIT_GET(code, R1, header.cpu);
		emit_alu_constant(code, BPF_LSH, R1, 2);
		emit_alu(code, BPF_ADD, R0, R1);
	}
	emit_alu_constant(code, BPF_ADD, R0, 1);
	emit_alu(code, BPF_MUL, HASH, R0);
}

void emit_hash_key(struct code *code, const struct counts *counts, struct label impossible)
{
	const struct aggregation *aggregation = counts->options.aggregation;
	const struct places *places = counts->places;

	code_comment(code, "hash the key");
	emit_seed(code, counts);
	for (unsigned i = 0, column = 0; i < aggregation->key_count; i++) {
		const struct selector *key = &aggregation->keys[i];

		code_comment(code, "%s", aggregation->key_names[i]);
		if (has_column(key))
			emit_hash_column(code, places, column++, impossible);
		else
			emit_hash_builtin(code, counts, key, impossible);
		while (column < places->key_columns &&
		       (places->columns[column].part || places->columns[column].is_context))
			emit_hash_column(code, places, column++, impossible);
	}
	emit_constant(code, R0, UINT64_C(1) << 63);
	emit_alu(code, BPF_OR, HASH, R0);
	EMIT_SET(code, HIT_HASH, HASH);
}
