/*
 * All of a pool's scratches are in one array, the CPUs' and then the spares. The verifier tells
 * pointers into two maps apart, and would walk the whole program once for each. A bitmap says which
 * spares are taken. It needs no lock, so it is safe in any context.
 */
#include "fs/engine/compile/scratch.h"

#include "fs/engine/bpf/map.h"

#define SPARES_PER_WORD 64
#define WORD_SPACING 128 /* a cache line */

/*
 * 64 spares take 2 MiB. A thread holds one for as long as its page fault takes, and the threads
 * of a server can all wait for the same slow page, so uprobes get more. Wide ones are nearly four
 * times as large, and there are half as many.
 */
#define FEWEST_UPROBE_WORDS 4
#define MOST_WORDS 16
#define CPUS_PER_WORD 8

/* The top six bits of its product with a power of two differ for each power. */
#define DE_BRUIJN 0x03f79d71b4cb0a89

#define KEY (-4) /* on the stack */

struct scratch_pool {
	struct map *scratches;
	struct map *taken; /* the bitmap; NULL without spares */
	unsigned cpus;
	unsigned words; /* of the bitmap: 0 or a power of two */
	unsigned users;
};

/*
 * Before there were sleepable uprobes, no program was preempted. The atomic operations that the
 * bitmap needs are older than those on every machine.
 */
static unsigned count_words(const struct engine *engine, enum plan_kind kind, bool is_wide)
{
	unsigned words = kind == PLAN_PROGRAM ? FEWEST_UPROBE_WORDS : 1;
	long online = sysconf(_SC_NPROCESSORS_ONLN);

	if (!engine->features.has_sleepable_uprobes)
		return 0;
	while (kind == PLAN_PROGRAM && words < MOST_WORDS && (long)words * CPUS_PER_WORD < online)
		words *= 2;
	return is_wide ? (words + 1) / 2 : words;
}

static struct scratch_pool *pool_new(unsigned cpus, unsigned words, bool is_wide, GError **error)
{
	struct map_shape shape = {BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), scratch_size(is_wide),
				  cpus + words * SPARES_PER_WORD, 0};
	owned(scratch_pool) pool = g_new(struct scratch_pool, 1);

	*pool = (struct scratch_pool){.cpus = cpus, .words = words};
	pool->scratches = map_new("scratch", shape, error);
	if (!pool->scratches)
		return NULL;
	if (words && !(pool->taken = map_new_shared("spares", (size_t)words * WORD_SPACING, error)))
		return NULL;
	return g_steal_pointer(&pool);
}

static struct scratch_pool **pool_of(struct engine *engine, enum plan_kind kind, bool is_wide)
{
	return &(kind == PLAN_PROGRAM ? engine->uprobe_scratch : engine->kernel_scratch)[is_wide];
}

const struct scratch_pool *scratch_pool_for(struct engine *engine, enum plan_kind kind,
					    bool is_wide, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
	struct scratch_pool **pool = pool_of(engine, kind, is_wide);

	if (!*pool)
		*pool = pool_new(engine->cpus, count_words(engine, kind, is_wide), is_wide, error);
	if (*pool)
		(*pool)->users++;
	return *pool;
}

void scratch_pool_leave(struct engine *engine, enum plan_kind kind, bool is_wide)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
	struct scratch_pool **pool = pool_of(engine, kind, is_wide);

	if (!--(*pool)->users && is_wide)
		g_clear_pointer(pool, scratch_pool_free);
}

void scratch_pool_free(struct scratch_pool *pool)
{
	g_clear_pointer(&pool->scratches, map_free);
	g_clear_pointer(&pool->taken, map_free);
	g_free(pool);
}

/* SCRATCH = the one whose index is in `index`. */
static void emit_look_up(struct code *code, const struct scratch_pool *pool,
			 enum bpf_register index, struct label none)
{
	emit_store(code, sizeof(uint32_t), R10, KEY, index);
	emit_map(code, R1, pool->scratches);
	emit_address(code, R2, R10, KEY);
	emit_call(code, BPF_FUNC_map_lookup_elem);
	emit_branch_constant(code, BPF_JEQ, R0, 0, none);
	emit_address(code, SCRATCH, R0, scratch_lead(code->has_wide_scratch));
}

static void emit_add_claim(struct code *code, int32_t change)
{
	emit_constant(code, R1, change);
	emit_atomic_add(code, SIZE_IN_SCRATCH(claim), SCRATCH, IN_SCRATCH(claim), R1);
}

/* R1 = the address of the bitmap's word whose number, modulo their count, is in R2. */
static void emit_word_address(struct code *code, const struct scratch_pool *pool)
{
	emit_alu_constant(code, BPF_AND, R2, (int32_t)pool->words - 1);
	emit_move(code, R0, R2);
	emit_alu_constant(code, BPF_MUL, R0, WORD_SPACING);
	emit_shared(code, R1, pool->taken, 0);
	emit_alu(code, BPF_ADD, R1, R0);
}

/* Tries to set the lowest clear bit of a word. Jumps with that bit in R3 and the word in R2. */
static void emit_try_word(struct code *code, const struct scratch_pool *pool, struct label got)
{
	emit_word_address(code, pool);
	emit_load(code, sizeof(uint64_t), R0, R1, 0);
	emit_address(code, R3, R0, 1);
	emit_alu_constant(code, BPF_XOR, R0, -1);
	emit_alu(code, BPF_AND, R3, R0);
	emit_move(code, R0, R3);
	emit_atomic_fetch(code, BPF_OR, R1, R0);
	emit_alu_constant(code, BPF_XOR, R0, -1);
	emit_alu(code, BPF_AND, R0, R3);
	emit_branch_constant(code, BPF_JNE, R0, 0, got);
}

/*
 * CPUs begin at different words. Another may take a bit between the look and the attempt, so each
 * word has several. R9 holds the CPU.
 */
static void emit_claim_spare(struct code *code, const struct scratch_pool *pool, struct label none)
{
	struct label again = code_label(code), got = code_label(code);
	const int word = KEY - 4, bit = word - 8;

	code_comment(code, "take a spare");
	emit_constant(code, R4, 0);
	code_place(code, again);
	emit_move(code, R2, R9);
	emit_alu(code, BPF_ADD, R2, R4);
	emit_try_word(code, pool, got);
	emit_alu_constant(code, BPF_ADD, R4, 1);
	emit_branch_constant(code, BPF_JLT, R4, (int32_t)MAX(2 * pool->words, 8), again);
	emit_jump(code, none);

	code_place(code, got);
	emit_store(code, sizeof(uint32_t), R10, word, R2);
	emit_store(code, sizeof(uint64_t), R10, bit, R3);
	emit_constant(code, R0, DE_BRUIJN);
	emit_alu(code, BPF_MUL, R3, R0);
	emit_alu_constant(code, BPF_RSH, R3, 64 - 6);
	emit_alu_constant(code, BPF_MUL, R2, SPARES_PER_WORD);
	emit_alu(code, BPF_ADD, R3, R2);
	emit_alu_constant(code, BPF_ADD, R3, (int32_t)pool->cpus);
	emit_look_up(code, pool, R3, none);
	emit_load(code, sizeof(uint32_t), R0, R10, word);
	EMIT_SET(code, claim, R0);
	emit_load(code, sizeof(uint64_t), R0, R10, bit);
	EMIT_SET(code, spare_bit, R0);
}

/* Whoever raises the count and then finds 1 is alone, however the two steps are interrupted. */
void emit_claim_scratch(struct code *code, const struct scratch_pool *pool, struct label none)
{
	struct label claimed = code_label(code);

	code_comment(code, "claim this CPU's scratch");
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_move(code, R9, R0);
	emit_look_up(code, pool, R9, none);
	emit_add_claim(code, 1);
	EMIT_GET(code, R0, claim);
	emit_branch_constant(code, BPF_JEQ, R0, 1, claimed);
	emit_add_claim(code, -1);
	if (pool->words)
		emit_claim_spare(code, pool, none);
	else
		emit_jump(code, none);
	code_place(code, claimed);
	EMIT_SET(code, header.cpu, R9);
}

/* An operation that fetches is a barrier, so the next CPU to take the spare finds it left alone. */
static void emit_release_spare(struct code *code, const struct scratch_pool *pool,
			       struct label released)
{
	struct label is_own = code_label(code);

	EMIT_GET(code, R3, spare_bit);
	emit_branch_constant(code, BPF_JEQ, R3, 0, is_own);
	EMIT_GET(code, R2, claim);
	emit_word_address(code, pool);
	emit_atomic_fetch(code, BPF_XOR, R1, R3);
	emit_jump(code, released);
	code_place(code, is_own);
}

void emit_release_scratch(struct code *code, const struct scratch_pool *pool)
{
	struct label released = code_label(code);

	code_comment(code, "release the scratch");
	if (pool->words)
		emit_release_spare(code, pool, released);
	emit_add_claim(code, -1);
	code_place(code, released);
}
