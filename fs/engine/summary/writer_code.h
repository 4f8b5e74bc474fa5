/* Compiles how a hit joins the writers of a generation, and leaves them. */
#pragma once

#include "fs/engine/summary/internal.h"

#define COUNT R8  /* the address of a cell's or a bucket's */
#define TOTALS R9 /* a struct slot or keyless_totals, and then its struct sums */

#define IN_SHARED(member) offsetof(struct counts_shared, member)

/* Spoils R0. */
void emit_increment(struct code *code, unsigned size, enum bpf_register base, size_t offset);

void emit_lose(struct code *code, const struct counts *counts);

/* Adds so many times the hit's generation to an address. Spoils R0. */
void emit_to_generation(struct code *code, enum bpf_register address, size_t size);

/* to = the struct cpu_counts of the CPU in R0, which it spoils. */
void emit_counts_of_cpu(struct code *code, const struct counts *counts, enum bpf_register to,
			struct label impossible);

/*
 * If its generation is closed just then, it joins the writers of both, and either will do. Leaves
 * its struct cpu_counts in TOTALS.
 */
void emit_enter(struct code *code, const struct counts *counts, struct label impossible);

/* An operation that fetches is a barrier, so the daemon then sees all that the hit has written. */
void emit_leave(struct code *code, const struct counts *counts, struct label impossible);
