/* The programs' side of tables.h. */
#include "fs/engine/summary/count_code.h"

#include "fs/engine/calls/calls.h"
#include "fs/engine/ring/rings.h"
#include "fs/engine/summary/key_code.h"

#define COUNT R8  /* the address of a cell's or a bucket's */
#define TOTALS R9 /* a struct slot or keyless_totals, and then its struct sums */

/* While a table is searched. */
#define WANTED R1
#define STEP R2
#define INDEX R3
#define TRIES R4
#define TABLE R5

/* In a table that is three quarters full, one search in 10,000 then fails. */
#define MOST_TRIES 32
#define MOST_SWAPS 8

/*
 * CPUs that count in one slot slow each other down. So each first tries a slot among a few that the
 * others try only by chance, and its busiest keys are likely to have come first.
 */
#define MOST_OWN_SLOTS 256
#define FEWEST_OWN_SLOTS 8
#define OWN_SLOTS_IN_ALL 4096

/*
 * A user stack is a list of addresses, which mean something else once a library is replaced. The
 * daemon can name each hit by its own time, so the first of each generation are left to it.
 */
#define EARLY_HITS 1024

#define IN_SHARED(member) offsetof(struct counts_shared, member)

/* Where the counting of one hit can end. Each is for a program that is among the writers. */
struct endings {
	struct label counted;
	struct label no_room;
};

/* Spoils R0. */
static void emit_increment(struct code *code, unsigned size, enum bpf_register base, size_t offset)
{
	emit_constant(code, R0, 1);
	emit_atomic_add(code, size, base, (int)offset, R0);
}

static void emit_lose(struct code *code, const struct counts *counts)
{
	code_comment(code, "count it as lost to the summary");
	emit_shared(code, R1, counts->shared, IN_SHARED(lost));
	emit_increment(code, WORD, R1, 0);
}

/* Adds so many times the hit's generation to an address. Spoils R0. */
static void emit_to_generation(struct code *code, enum bpf_register address, size_t size)
{
	EMIT_GET(code, R0, HIT_GENERATION);
	emit_alu_constant(code, BPF_AND, R0, GENERATIONS - 1);
	emit_alu_constant(code, BPF_MUL, R0, (int32_t)size);
	emit_alu(code, BPF_ADD, address, R0);
}

/* to = the struct cpu_counts of the CPU in R0, which it spoils. */
static void emit_counts_of_cpu(struct code *code, const struct counts *counts, enum bpf_register to,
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

/*
 * If its generation is closed just then, it joins the writers of both, and either will do. Leaves
 * its struct cpu_counts in TOTALS.
 */
static void emit_enter(struct code *code, const struct counts *counts, struct label impossible)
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

/* An operation that fetches is a barrier, so the daemon then sees all that the hit has written. */
static void emit_leave(struct code *code, const struct counts *counts, struct label impossible)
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
static void emit_add_value(struct code *code, const struct counts *counts, struct endings endings)
{
	emit_extremes(code, counts, endings.no_room);
	emit_sum(code, counts);
	code_comment(code, "the count");
	emit_increment(code, WORD, COUNT, 0);
	emit_jump(code, endings.counted);
}

/* Ends a hit without a value, by counting it at that offset from TOTALS. */
static void emit_valueless(struct code *code, const struct counts *counts, size_t offset,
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

/* The bell itself is rung at the end of a hit, when no register holds anything. Spoils R0 and R1.
 */
static void emit_make_due(struct code *code, const struct counts *counts)
{
	struct label done = code_label(code);

	emit_shared(code, R1, counts->shared, 0);
	EMIT_LOAD(code, R0, R1, counts_shared, is_due);
	emit_branch_constant(code, BPF_JNE, R0, 0, done);
	emit_store_constant(code, WORD, R1, IN_SHARED(is_due), 1);
	emit_store_constant(code, WORD, R1, IN_SHARED(owes_bell), 1);
	code_place(code, done);
}

/* R1 = the generation's struct generation_use. Spoils R0. */
static void emit_use(struct code *code, const struct counts *counts)
{
	emit_shared(code, R1, counts->shared, IN_SHARED(use));
	emit_to_generation(code, R1, sizeof(struct generation_use));
}

/* Counts a new slot or cell. The counts are due at half of `most`. Spoils R0 and R1. */
static void emit_note_use(struct code *code, const struct counts *counts, int offset, unsigned most)
{
	struct label has_room = code_label(code);

	emit_use(code, counts);
	emit_increment(code, WORD, R1, offset);
	emit_load(code, WORD, R0, R1, offset);
	emit_branch_constant(code, BPF_JLT, R0, (int32_t)most / 2, has_room);
	emit_make_due(code, counts);
	code_place(code, has_room);
}

static void emit_ring_owed_bell(struct code *code, const struct counts *counts)
{
	struct label done = code_label(code);

	code_comment(code, "wake the daemon if that is called for");
	emit_shared(code, R8, counts->shared, IN_SHARED(owes_bell));
	emit_load(code, WORD, R0, R8, 0);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	emit_store_constant(code, WORD, R8, 0, 0);
	emit_bell(code, counts->options.bell);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	emit_store_constant(code, WORD, R8, 0, 1);
	code_place(code, done);
}

static void emit_query_keys(struct code *code, const struct counts *counts, int what)
{
	emit_map(code, R1, counts->keys.map);
	emit_constant(code, R2, what);
	emit_call(code, BPF_FUNC_ringbuf_query);
}

/* Sends the record with HIT_SLOT through the ring of keys. Keeps TOTALS. */
static void emit_send_key(struct code *code, const struct counts *counts, struct label refused)
{
	struct label done = code_label(code);

	EMIT_GET(code, R0, HIT_SLOT);
	EMIT_SET(code, header.refused, R0);
	EMIT_GET(code, R8, size);
	emit_append_begin(code, counts->options.layout->plan);
	emit_write_record(code, counts->keys.map);
	EMIT_SET(code, size, R8);
	emit_branch_constant(code, BPF_JNE, R0, 0, refused);

	emit_query_keys(code, counts, BPF_RB_PROD_POS);
	emit_shared(code, R1, counts->shared, 0);
	EMIT_LOAD(code, R2, R1, counts_shared, keys.threshold);
	emit_branch(code, BPF_JLT, R0, R2, done);
	emit_store_constant(code, WORD, R1, IN_SHARED(keys.threshold), NO_THRESHOLD);
	emit_store_constant(code, WORD, R1, IN_SHARED(owes_bell), 1);
	code_place(code, done);
}

/* The slots and the cells, as a search sees them. Each place begins with its `claims`. */
struct table_shape {
	unsigned places;
	unsigned place_size;
	int name_offset; /* of what has to be WANTED */
	unsigned name_size;
	enum bpf_register result;
};

/* Goes on with a place that it has claimed. Both that and `found` have its INDEX. */
static void emit_search(struct code *code, const struct table_shape *table, struct label found,
			struct label no_room)
{
	struct label again = code_label(code), next = code_label(code), claimed = code_label(code);

	emit_alu_constant(code, BPF_OR, STEP, 1);
	emit_constant(code, TRIES, 0);
	code_place(code, again);
	emit_alu_constant(code, BPF_AND, INDEX, (int32_t)table->places - 1);
	emit_move(code, table->result, INDEX);
	emit_alu_constant(code, BPF_MUL, table->result, (int32_t)table->place_size);
	emit_alu(code, BPF_ADD, table->result, TABLE);
	emit_load(code, table->name_size, R0, table->result, table->name_offset);
	emit_branch(code, BPF_JEQ, R0, WANTED, found);
	emit_load(code, sizeof(uint32_t), R0, table->result, 0);
	emit_branch_constant(code, BPF_JNE, R0, 0, next);
	emit_increment(code, sizeof(uint32_t), table->result, 0);
	emit_load(code, sizeof(uint32_t), R0, table->result, 0);
	emit_branch_constant(code, BPF_JEQ, R0, 1, claimed);
	code_place(code, next);
	emit_alu(code, BPF_ADD, INDEX, STEP);
	emit_alu_constant(code, BPF_ADD, TRIES, 1);
	emit_branch_constant(code, BPF_JLT, TRIES, MOST_TRIES, again);
	emit_jump(code, no_room);
	code_place(code, claimed);
}

static unsigned own_slots(unsigned cpus)
{
	unsigned slots = MOST_OWN_SLOTS;

	while (slots > FEWEST_OWN_SLOTS && slots * cpus > OWN_SLOTS_IN_ALL)
		slots /= 2;
	return slots;
}

/* Sets HIT_SLOT from INDEX. */
static void emit_slot_number(struct code *code)
{
	emit_to_generation(code, INDEX, SLOTS);
	EMIT_SET(code, HIT_SLOT, INDEX);
}

/* Jumps with TOTALS at the key's own slot, or else leaves INDEX where the search is to begin. */
static void emit_try_own_slot(struct code *code, const struct counts *counts, struct label found)
{
	unsigned slots = own_slots(counts->options.engine->cpus);
	struct label search = code_label(code);

	emit_move(code, INDEX, WANTED);
	emit_alu_constant(code, BPF_RSH, INDEX, 2 * SLOT_BITS);
	emit_alu_constant(code, BPF_AND, INDEX, (int32_t)slots - 1);
	EMIT_GET(code, R0, header.cpu);
	emit_alu_constant(code, BPF_MUL, R0, (int32_t)slots);
	emit_alu(code, BPF_ADD, INDEX, R0);
	emit_alu_constant(code, BPF_AND, INDEX, SLOTS - 1);
	emit_move(code, TOTALS, INDEX);
	emit_alu_constant(code, BPF_MUL, TOTALS, (int32_t)counts->slot_size);
	emit_alu(code, BPF_ADD, TOTALS, TABLE);
	EMIT_LOAD(code, R0, TOTALS, slot, hash);
	emit_branch(code, BPF_JEQ, R0, WANTED, found);
	EMIT_LOAD(code, R0, TOTALS, slot, claims);
	emit_branch_constant(code, BPF_JEQ, R0, 0, search);
	emit_move(code, INDEX, WANTED);
	code_place(code, search);
}

/* Sets TOTALS and HIT_SLOT. Others find a new slot only once its key is in the ring. */
static void emit_find_slot(struct code *code, const struct counts *counts, struct label no_room,
			   struct label lost)
{
	struct table_shape slots = {SLOTS, counts->slot_size, offsetof(struct slot, hash), WORD,
				    TOTALS};
	struct label found = code_label(code), done = code_label(code);

	code_comment(code, "find the key's slot");
	emit_shared(code, TABLE, counts->slots, 0);
	emit_to_generation(code, TABLE, (size_t)SLOTS * counts->slot_size);
	EMIT_GET(code, WANTED, HIT_HASH);
	emit_try_own_slot(code, counts, found);
	emit_move(code, STEP, WANTED);
	emit_alu_constant(code, BPF_RSH, STEP, SLOT_BITS);
	emit_search(code, &slots, found, no_room);

	code_comment(code, "send the key of a new slot");
	emit_slot_number(code);
	if (counts->has_value) {
		EMIT_GET(code, R0, HIT_KIND);
		EMIT_STORE(code, TOTALS, slot, kind, R0);
	}
	emit_note_use(code, counts, offsetof(struct generation_use, slots), SLOTS);
	emit_send_key(code, counts, lost);
	EMIT_GET(code, R0, HIT_HASH);
	EMIT_STORE(code, TOTALS, slot, hash, R0);
	emit_jump(code, done);
	code_place(code, found);
	emit_slot_number(code);
	code_place(code, done);
}

/* Sets COUNT. */
static void emit_find_cell(struct code *code, const struct counts *counts, struct label no_room)
{
	struct table_shape cells = {CELLS, sizeof(struct cell), offsetof(struct cell, tag),
				    sizeof(uint32_t), COUNT};
	struct label found = code_label(code);

	code_comment(code, "find the cell of that slot and bucket");
	emit_shared(code, TABLE, counts->shared, counts_shared_size(counts));
	emit_to_generation(code, TABLE, CELLS * sizeof(struct cell));
	EMIT_GET(code, WANTED, HIT_SLOT);
	emit_alu_constant(code, BPF_LSH, WANTED, BUCKET_BITS);
	EMIT_GET(code, R0, HIT_BUCKET);
	emit_alu(code, BPF_OR, WANTED, R0);
	emit_constant(code, INDEX, HASH_MULTIPLIER);
	emit_alu(code, BPF_MUL, INDEX, WANTED);
	emit_move(code, STEP, INDEX);
	emit_alu_constant(code, BPF_RSH, INDEX, 64 - CELL_BITS);
	emit_alu_constant(code, BPF_RSH, STEP, 64 - 2 * CELL_BITS);
	emit_search(code, &cells, found, no_room);
	EMIT_STORE(code, COUNT, cell, tag, WANTED);
	emit_note_use(code, counts, offsetof(struct generation_use, cells), CELLS);
	code_place(code, found);
	emit_address(code, COUNT, COUNT, offsetof(struct cell, count));
}

static void emit_leave_early_hit(struct code *code, const struct counts *counts,
				 struct label to_daemon)
{
	struct label late = code_label(code);

	code_comment(code, "leave the first user stacks to the daemon, while it keeps up");
	emit_use(code, counts);
	EMIT_LOAD(code, R0, R1, generation_use, early_hits);
	emit_branch_constant(code, BPF_JGE, R0, EARLY_HITS, late);
	emit_increment(code, WORD, R1, offsetof(struct generation_use, early_hits));
	emit_query_keys(code, counts, BPF_RB_AVAIL_DATA);
	emit_branch_constant(code, BPF_JLT, R0, KEY_RING_SIZE / 8, to_daemon);
	code_place(code, late);
}

static void emit_note_time(struct code *code, const struct counts *counts)
{
	struct label done = code_label(code);

	code_comment(code, "note the time, as a slot with a user stack must not last");
	EMIT_GET(code, R2, header.time);
	EMIT_LOAD(code, R0, TOTALS, slot, latest);
	emit_branch(code, BPF_JGE, R0, R2, done);
	EMIT_STORE(code, TOTALS, slot, latest, R2);
	emit_shared(code, R1, counts->shared, 0);
	EMIT_LOAD(code, R0, R1, counts_shared, deadline);
	emit_branch(code, BPF_JLT, R2, R0, done);
	emit_make_due(code, counts);
	code_place(code, done);
}

static void emit_keyed(struct code *code, const struct counts *counts, struct endings endings)
{
	struct label lost = code_label(code);

	if (counts->has_user_stack)
		emit_leave_early_hit(code, counts, endings.no_room);
	emit_find_slot(code, counts, endings.no_room, lost);
	if (counts->has_user_stack)
		emit_note_time(code, counts);
	emit_valueless(code, counts, offsetof(struct slot, valueless), endings);
	if (counts->has_value) {
		emit_find_cell(code, counts, endings.no_room);
		emit_address(code, TOTALS, TOTALS, offsetof(struct slot, sums));
		emit_add_value(code, counts, endings);
	}

	code_place(code, endings.no_room);
	code_comment(code, "send the hit for the daemon to count");
	EMIT_SET_CONSTANT(code, HIT_SLOT, (int32_t)NO_SLOT);
	emit_send_key(code, counts, lost);
	emit_jump(code, endings.counted);
	code_place(code, lost);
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
