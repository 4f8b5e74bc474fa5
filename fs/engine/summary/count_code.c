/* The programs' side of tables.h. */
#include "fs/engine/summary/count_code.h"

#include "fs/engine/summary/key_code.h"
#include "fs/engine/summary/slot_code.h"

static void emit_find_bucket(struct code *code, const struct counts *counts,
			     struct label impossible)
{
	size_t bytes = counts_bucket_count(counts) * sizeof(uint64_t);

	emit_shared(code, COUNT, counts->shared, counts_shared_size(counts));
	EMIT_GET(code, R0, header.cpu);
	emit_alu_constant(code, BPF_AND, R0, (int32_t)counts->bucket_rows - 1);
	emit_alu_constant(code, BPF_MUL, R0, (int32_t)(GENERATIONS * bytes));
	emit_alu(code, BPF_ADD, COUNT, R0);
	emit_to_generation(code, COUNT, bytes);
	EMIT_GET(code, R0, HIT_BUCKET);
	emit_address(code, R0, R0, -(int)counts->first_bucket);
	emit_branch_constant(code, BPF_JGE, R0, (int32_t)counts_bucket_count(counts), impossible);
	emit_alu_constant(code, BPF_MUL, R0, WORD);
	emit_alu(code, BPF_ADD, COUNT, R0);
}

static void emit_keyless(struct code *code, const struct counts *counts, struct endings endings)
{
	emit_address(code, TOTALS, TOTALS, offsetof(struct cpu_counts, keyless));
	emit_to_generation(code, TOTALS, sizeof(struct keyless_totals));
	emit_valueless(code, counts, offsetof(struct keyless_totals, valueless), endings);
	EMIT_GET(code, R0, HIT_KIND);
	emit_alu_constant(code, BPF_RSH, R0, 1);
	emit_alu_constant(code, BPF_AND, R0, 1);
	emit_alu_constant(code, BPF_MUL, R0, sizeof(struct sums));
	emit_alu(code, BPF_ADD, TOTALS, R0);
	emit_address(code, TOTALS, TOTALS, offsetof(struct keyless_totals, sums));
	emit_find_bucket(code, counts, endings.no_room);
	emit_add_value(code, counts, endings);
	code_place(code, endings.no_room);
	emit_lose(code, counts);
}

/* Of the CPU in R0. It cannot disagree with anything, and so needs no generations. */
static void emit_lone_counter(struct code *code, const struct counts *counts,
			      struct label impossible)
{
	emit_counts_of_cpu(code, counts, R1, impossible);
	emit_increment(code, WORD, R1, offsetof(struct cpu_counts, keyless[0].valueless));
}

void emit_counting_at_once(struct code *code, const struct counts *counts, struct label counted)
{
	if (counts->has_keys || counts->has_value)
		return;

	struct label other = code_label(code);
	code_comment(code, "if events are only counted, that is all");
	emit_shared(code, R1, counts->shared, 0);
	EMIT_LOAD(code, R0, R1, counts_shared, output);
	emit_branch_constant(code, BPF_JNE, R0, OUTPUT_COUNTS, other);
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_lone_counter(code, counts, other);
	emit_jump(code, counted);
	code_place(code, other);
}

static void emit_count_hit(struct code *code, const struct counts *counts, struct label impossible)
{
	struct endings endings = {code_label(code), code_label(code)};

	if (!counts->has_keys && !counts->has_value) {
		EMIT_GET(code, R0, header.cpu);
		emit_lone_counter(code, counts, impossible);
		return;
	}
	emit_find_value(code, counts, impossible);
	if (counts->has_keys)
		emit_hash_key(code, counts, impossible);
	emit_enter(code, counts, impossible);
	(counts->has_keys ? emit_keyed : emit_keyless)(code, counts, endings);
	code_place(code, endings.counted);
	emit_leave(code, counts, impossible);
	if (counts->has_keys)
		emit_ring_owed_bell(code, counts);
}

void emit_counting(struct code *code, const struct counts *counts, struct label unsent)
{
	struct label impossible = code_label(code), counted = code_label(code);
	struct label decide = code_label(code);

	code_comment(code, "count the event for the summary");
	emit_shared(code, R1, counts->shared, 0);
	EMIT_LOAD(code, R0, R1, counts_shared, output);
	EMIT_SET(code, HIT_OUTPUT, R0);
	emit_alu_constant(code, BPF_AND, R0, OUTPUT_COUNTS);
	emit_branch_constant(code, BPF_JEQ, R0, 0, decide);
	emit_count_hit(code, counts, impossible);
	emit_jump(code, counted);
	code_place(code, impossible);
	emit_lose(code, counts);

	code_place(code, counted);
	code_comment(code, "mark the record as counted");
	EMIT_GET(code, R0, header.site);
	emit_alu_constant(code, BPF_OR, R0, RECORD_IS_COUNTED);
	EMIT_SET(code, header.site, R0);
	code_place(code, decide);
	code_comment(code, "go on only if events are recorded");
	EMIT_GET(code, R0, HIT_OUTPUT);
	emit_alu_constant(code, BPF_AND, R0, OUTPUT_SENDS);
	emit_branch_constant(code, BPF_JEQ, R0, 0, unsent);
}
