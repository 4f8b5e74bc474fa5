#include "fs/engine/summary/slot_code.h"

#include "fs/engine/calls/calls.h"
#include "fs/engine/ring/rings.h"

/* While a table is searched. */
#define WANTED R1
#define STEP R2
#define INDEX R3
#define TRIES R4
#define TABLE R5

/* In a table that is three quarters full, one search in 10,000 then fails. */
#define MOST_TRIES 32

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

void emit_ring_owed_bell(struct code *code, const struct counts *counts)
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

void emit_keyed(struct code *code, const struct counts *counts, struct endings endings)
{
	struct label lost = code_label(code);

	if (counts->has_user_addresses)
		emit_leave_early_hit(code, counts, endings.no_room);
	emit_find_slot(code, counts, endings.no_room, lost);
	if (counts->has_user_addresses)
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
