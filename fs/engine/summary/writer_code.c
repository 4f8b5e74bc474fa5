#include "fs/engine/summary/writer_code.h"

void emit_increment(struct code *code, unsigned size, enum bpf_register base, size_t offset)
{
	emit_constant(code, R0, 1);
	emit_atomic_add(code, size, base, (int)offset, R0);
}

void emit_lose(struct code *code, const struct counts *counts)
{
	code_comment(code, "count it as lost to the summary");
	emit_shared(code, R1, counts->shared, IN_SHARED(lost));
	emit_increment(code, WORD, R1, 0);
}

void emit_to_generation(struct code *code, enum bpf_register address, size_t size)
{
	EMIT_GET(code, R0, HIT_GENERATION);
	emit_alu_constant(code, BPF_AND, R0, GENERATIONS - 1);
	emit_alu_constant(code, BPF_MUL, R0, (int32_t)size);
	emit_alu(code, BPF_ADD, address, R0);
}

void emit_counts_of_cpu(struct code *code, const struct counts *counts, enum bpf_register to,
			struct label impossible)
{
	emit_branch_constant(code, BPF_JGE, R0, (int32_t)counts->options.engine->cpus, impossible);
	emit_alu_constant(code, BPF_MUL, R0, sizeof(struct cpu_counts));
	emit_shared(code, to, counts->shared, IN_SHARED(cpus));
	emit_alu(code, BPF_ADD, to, R0);
}

static void emit_cpu_counts(struct code *code, const struct counts *counts, enum bpf_register to,
			    struct label impossible)
{
	EMIT_GET(code, R0, header.cpu);
	emit_counts_of_cpu(code, counts, to, impossible);
}

static void emit_open_generation(struct code *code, enum bpf_register to)
{
	EMIT_LOAD(code, to, TOTALS, cpu_counts, writers);
	emit_alu_constant(code, BPF_RSH, to, OPEN_GENERATION_BIT);
}

void emit_enter(struct code *code, const struct counts *counts, struct label impossible)
{
	const int32_t both = 1 + (1 << WRITER_BITS);
	struct label entered = code_label(code);

	code_comment(code, "join the writers of the open generation");
	emit_cpu_counts(code, counts, TOTALS, impossible);
	emit_open_generation(code, R0);
	emit_move(code, R1, R0);
	emit_alu_constant(code, BPF_MUL, R1, (1 << WRITER_BITS) - 1);
	emit_alu_constant(code, BPF_ADD, R1, 1);
	emit_atomic_add(code, WORD, TOTALS, 0, R1);
	emit_open_generation(code, R2);
	emit_branch(code, BPF_JEQ, R2, R0, entered);
	emit_constant(code, R2, both);
	emit_alu(code, BPF_SUB, R2, R1);
	emit_atomic_add(code, WORD, TOTALS, 0, R2);
	emit_constant(code, R1, both);
	emit_open_generation(code, R2);
	code_place(code, entered);
	EMIT_SET(code, HIT_WRITERS, R1);
	EMIT_SET(code, HIT_GENERATION, R2);
}

void emit_leave(struct code *code, const struct counts *counts, struct label impossible)
{
	code_comment(code, "leave the writers");
	emit_cpu_counts(code, counts, R1, impossible);
	EMIT_GET(code, R2, HIT_WRITERS);
	emit_alu_constant(code, BPF_NEG, R2, 0);
	if (counts->has_atomics)
		emit_atomic_fetch(code, BPF_ADD, R1, R2);
	else
		emit_atomic_add(code, WORD, R1, 0, R2);
}
