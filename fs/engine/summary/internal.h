/* What the files of this folder know of `struct counts`. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/summary/count_options.h"
#include "fs/engine/summary/places.h"
#include "fs/engine/summary/tables.h"

struct counts {
	struct count_options options;
	bool has_keys;
	bool has_value;
	bool has_user_addresses; /* in its key */

	/*
	 * Whether programs have compare-and-swap, and additions that fetch. If not, none is ever
	 * preempted, and each CPU keeps its sums to itself.
	 */
	bool has_atomics;
	uint64_t seed; /* odd */

	struct places *places;
	struct map *shared; /* a struct counts_shared, and what follows it */
	struct map *slots;  /* NULL without keys */
	struct ring keys;
	unsigned slot_size;

	/* Without keys. */
	unsigned bucket_rows;  /* a power of two; CPUs go by the remainder */
	unsigned first_bucket; /* that a value can be in */
};

static inline struct counts_shared *counts_shared(const struct counts *counts)
{
	return (struct counts_shared *)counts->shared->memory;
}

/* Where the cells or the buckets begin. */
static inline size_t counts_shared_size(const struct counts *counts)
{
	return sizeof(struct counts_shared) +
	       counts->options.engine->cpus * sizeof(struct cpu_counts);
}

/* The buckets of one row and generation. */
static inline unsigned counts_bucket_count(const struct counts *counts)
{
	return BUCKETS - counts->first_bucket;
}

/* In the scratch, while a hit is counted. The verifier forgets what these were, so paths meet. */
#define HIT_OUTPUT work[0]
#define HIT_KIND work[1] /* enum number_kind */
#define HIT_VALUE work[2]
#define HIT_BUCKET work[3]
#define HIT_HASH work[4]
#define HIT_GENERATION work[5]
#define HIT_WRITERS work[6] /* what it has added to its CPU's */
#define HIT_SLOT work[7]

#define WORD ((int)sizeof(uint64_t))

/* Of a member of a struct that `base` points to. */
#define MEMBER_SIZE(type, member) sizeof(((struct type *)NULL)->member)
#define EMIT_LOAD(code, to, base, type, member)                                                    \
	emit_load(code, MEMBER_SIZE(type, member), to, base, offsetof(struct type, member))
#define EMIT_STORE(code, base, type, member, from)                                                 \
	emit_store(code, MEMBER_SIZE(type, member), base, offsetof(struct type, member), from)

/* `if_negative` is all ones or 0, and negates the number or not. */
static inline void emit_apply_sign(struct code *code, enum bpf_register number,
				   enum bpf_register if_negative)
{
	emit_alu(code, BPF_XOR, number, if_negative);
	emit_alu(code, BPF_SUB, number, if_negative);
}

/* It is odd, and 2^64 divided by the golden ratio. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
