/*
 * R9 holds this CPU's row, and R8 the offset of a chunk in its record. The verifier walks each
 * round of a loop over the chunks, so a record that fits one chunk gets no loop.
 */
#include "fs/engine/calls/table_code.h"

#include "fs/engine/scope/task_ids.h"

#define ROW R9
#define OFFSET R8

#define IN_ROW(member) ((int)offsetof(struct table_row, member))
#define IN_CHUNK(member) ((int)offsetof(struct call_chunk, member))

#define ERRNO_MASK 0xff

static void emit_find_row(struct code *code, const struct call_table *table)
{
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_alu_constant(code, BPF_AND, R0, (int32_t)table->rows - 1);
	emit_alu_constant(code, BPF_MUL, R0, sizeof(struct table_row));
	emit_shared(code, ROW, table->memory, offsetof(struct table_memory, rows));
	emit_alu(code, BPF_ADD, ROW, R0);
}

static void emit_add_to_row(struct code *code, int offset, int32_t amount)
{
	emit_constant(code, R1, amount);
	emit_atomic_add(code, sizeof(uint64_t), ROW, offset, R1);
}

static void emit_with_key(struct code *code, const struct call_table *table, enum bpf_func_id call)
{
	emit_map(code, R1, table->chunks);
	emit_address(code, R2, SCRATCH, IN_WORK(key));
	emit_call(code, call);
}

/* Before Linux 6.4 the upper half of R0 means nothing after this call, and after the next. */
static void emit_update(struct code *code, const struct call_table *table, unsigned flags)
{
	emit_address(code, R3, SCRATCH, IN_WORK(chunk));
	emit_constant(code, R4, flags);
	emit_with_key(code, table, BPF_FUNC_map_update_elem);
	emit_alu_constant(code, BPF_AND, R0, ERRNO_MASK);
}

static void emit_delete(struct code *code, const struct call_table *table, struct label absent)
{
	emit_with_key(code, table, BPF_FUNC_map_delete_elem);
	emit_branch_constant(code, BPF_JSET, R0, ERRNO_MASK, absent);
	emit_add_to_row(code, IN_ROW(removed), 1);
}

/* Leaves the arming in R0. */
static void emit_key_arming(struct code *code, const struct table_access *access)
{
	emit_shared(code, R1, access->arming, 0);
	emit_load(code, SIZE_IN_WORK(key.arming), R0, R1, 0);
	WORK_SET(code, key.arming, R0);
	WORK_SET_CONSTANT(code, key.chunk, 0);
}

/* Leaves the table's whole word in `to`. */
static void emit_key_generation(struct code *code, const struct call_table *table,
				enum bpf_register to)
{
	emit_shared(code, R1, table->memory, offsetof(struct table_memory, generation));
	emit_load(code, sizeof(uint32_t), to, R1, 0);
	emit_move(code, R1, to);
	emit_alu_constant(code, BPF_AND, R1, 1);
	WORK_SET(code, key.generation, R1);
}

static void emit_other_generation(struct code *code)
{
	WORK_GET(code, R1, key.generation);
	emit_alu_constant(code, BPF_XOR, R1, 1);
	WORK_SET(code, key.generation, R1);
}

static void emit_next_chunk(struct code *code)
{
	WORK_GET(code, R1, key.chunk);
	emit_alu_constant(code, BPF_ADD, R1, 1);
	WORK_SET(code, key.chunk, R1);
}

static void emit_chunk_header(struct code *code, const struct table_access *access)
{
	if (access->is_by_process)
		emit_local_pid(code, access->table->engine);
	else
		emit_local_tid(code, access->table->engine);
	WORK_SET(code, chunk.tid, R0);
	EMIT_GET(code, R0, header.time);
	WORK_SET(code, chunk.time, R0);
	if (access->record_bytes) {
		EMIT_GET(code, R0, size);
		WORK_SET(code, chunk.size, R0);
	}
}

/* A key has a record in one generation at most. */
static void emit_delete_from_closed(struct code *code, const struct call_table *table)
{
	struct label absent = code_label(code), done = code_label(code);

	emit_key_generation(code, table, R0);
	emit_branch_constant(code, BPF_JLT, R0, GENERATIONS_ARE_MIXED, done);
	emit_other_generation(code);
	emit_delete(code, table, absent);
	WORK_SET_CONSTANT(code, outcome, PUT_REPLACED);
	code_place(code, absent);
	emit_other_generation(code);
	code_place(code, done);
}

/* From the record's address in R3. */
static void emit_fill_chunk(struct code *code, unsigned size)
{
	emit_address(code, R1, SCRATCH, IN_WORK(chunk.bytes));
	emit_constant(code, R2, size);
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

static void emit_put_first(struct code *code, const struct table_access *access,
			   struct label failed)
{
	struct label is_new = code_label(code), done = code_label(code);

	if (access->record_bytes) {
		emit_address(code, R3, SCRATCH, IN_SCRATCH(header));
		emit_fill_chunk(code, MIN(access->record_bytes, CHUNK_BYTES));
	}
	emit_update(code, access->table, BPF_NOEXIST);
	emit_branch_constant(code, BPF_JEQ, R0, 0, is_new);
	emit_branch_constant(code, BPF_JNE, R0, -EEXIST & ERRNO_MASK, failed);
	WORK_SET_CONSTANT(code, outcome, PUT_REPLACED);
	emit_update(code, access->table, BPF_ANY);
	emit_branch_constant(code, BPF_JNE, R0, 0, failed);
	emit_jump(code, done);
	code_place(code, is_new);
	emit_add_to_row(code, IN_ROW(added), 1);
	code_place(code, done);
}

/* Chunks that a longer record has left under this key are overwritten, or else swept. */
static void emit_put_rest(struct code *code, const struct table_access *access, struct label failed)
{
	struct label again = code_label(code), done = code_label(code);

	emit_constant(code, OFFSET, CHUNK_BYTES);
	code_place(code, again);
	EMIT_GET(code, R0, size);
	emit_branch(code, BPF_JLE, R0, OFFSET, done);
	emit_next_chunk(code);
	emit_address(code, R3, SCRATCH, IN_SCRATCH(header));
	emit_alu(code, BPF_ADD, R3, OFFSET);
	emit_fill_chunk(code, CHUNK_BYTES);
	emit_update(code, access->table, BPF_ANY);
	emit_branch_constant(code, BPF_JNE, R0, 0, failed);
	emit_add_to_row(code, IN_ROW(added), 1);
	emit_alu_constant(code, BPF_ADD, OFFSET, CHUNK_BYTES);
	emit_branch_constant(code, BPF_JLT, OFFSET, (int32_t)access->record_bytes, again);
	code_place(code, done);
}

static void emit_unless_over_limit(struct code *code, struct label within)
{
	emit_load(code, sizeof(uint64_t), R0, ROW, IN_ROW(added));
	emit_load(code, sizeof(uint64_t), R1, ROW, IN_ROW(removed));
	emit_alu(code, BPF_SUB, R0, R1);
	emit_load(code, sizeof(uint64_t), R1, ROW, IN_ROW(limit));
	emit_branch(code, BPF_JSLE, R0, R1, within);
}

/* Without its first chunk, no end finds the part of a record that was written. */
static void emit_give_up(struct code *code, const struct call_table *table)
{
	struct label absent = code_label(code);

	WORK_SET_CONSTANT(code, key.chunk, 0);
	emit_delete(code, table, absent);
	code_place(code, absent);
	WORK_GET(code, R0, outcome);
	emit_alu_constant(code, BPF_OR, R0, PUT_FAILED);
	WORK_SET(code, outcome, R0);
	emit_shared(code, R1, table->memory, offsetof(struct table_memory, was_full));
	emit_store_constant(code, sizeof(uint32_t), R1, 0, true);
}

/* Only a record that the daemon is waiting for wakes it. */
static void emit_ring_bell(struct code *code, const struct call_table *table)
{
	emit_map(code, R1, table->bell);
	emit_address(code, R2, SCRATCH, IN_WORK(outcome));
	emit_constant(code, R3, SIZE_IN_WORK(outcome));
	emit_constant(code, R4, 0);
	emit_call(code, BPF_FUNC_ringbuf_output);
}

/* It counts as a writer before it reads the arming and the generation, which the daemon changes. */
void emit_table_put(struct code *code, const struct table_access *access)
{
	struct label failed = code_label(code), ring = code_label(code), done = code_label(code);

	WORK_SET_CONSTANT(code, outcome, 0);
	emit_chunk_header(code, access);
	emit_find_row(code, access->table);
	emit_add_to_row(code, IN_ROW(writers), 1);
	emit_key_arming(code, access);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	emit_delete_from_closed(code, access->table);
	emit_put_first(code, access, failed);
	if (access->record_bytes > CHUNK_BYTES)
		emit_put_rest(code, access, failed);
	emit_unless_over_limit(code, done);
	emit_jump(code, ring);

	code_place(code, failed);
	emit_give_up(code, access->table);
	code_place(code, ring);
	emit_ring_bell(code, access->table);
	code_place(code, done);
	emit_add_to_row(code, IN_ROW(writers), -1);
}

/* Leaves the chunk in R0, and its generation in the key. */
static void emit_find_first(struct code *code, const struct call_table *table, struct label absent)
{
	struct label found = code_label(code);

	emit_key_generation(code, table, R8);
	emit_with_key(code, table, BPF_FUNC_map_lookup_elem);
	emit_branch_constant(code, BPF_JNE, R0, 0, found);
	emit_branch_constant(code, BPF_JLT, R8, GENERATIONS_ARE_MIXED, absent);
	emit_other_generation(code);
	emit_with_key(code, table, BPF_FUNC_map_lookup_elem);
	emit_branch_constant(code, BPF_JEQ, R0, 0, absent);
	code_place(code, found);
}

/* From the chunk in R0 to the address in R1, R2 bytes. */
static void emit_empty_chunk(struct code *code)
{
	emit_address(code, R3, R0, IN_CHUNK(bytes));
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

static void emit_take_first(struct code *code, const struct table_access *access)
{
	if (!access->record_bytes) {
		emit_load(code, sizeof(uint64_t), R1, R0, IN_CHUNK(bytes));
		emit_store(code, sizeof(uint64_t), SCRATCH, IN_WORK(chunk.bytes), R1);
		return;
	}
	emit_load(code, SIZE_IN_WORK(chunk.size), R1, R0, IN_CHUNK(size));
	EMIT_SET(code, begin_size, R1);
	emit_address(code, R1, SCRATCH, IN_BEGIN(code->has_wide_scratch, header));
	emit_constant(code, R2, MIN(access->record_bytes, CHUNK_BYTES));
	emit_empty_chunk(code);
}

/* R2 = how much of the chunk at OFFSET fits the longest record. */
static void emit_chunk_length(struct code *code, const struct table_access *access)
{
	struct label is_last = code_label(code);

	emit_constant(code, R2, access->record_bytes);
	emit_alu(code, BPF_SUB, R2, OFFSET);
	emit_branch_constant(code, BPF_JLE, R2, CHUNK_BYTES, is_last);
	emit_constant(code, R2, CHUNK_BYTES);
	code_place(code, is_last);
}

static void emit_take_rest(struct code *code, const struct table_access *access,
			   struct label absent, struct label damaged)
{
	struct label again = code_label(code), is_cut = code_label(code), done = code_label(code);

	emit_constant(code, OFFSET, CHUNK_BYTES);
	code_place(code, again);
	EMIT_GET(code, R0, begin_size);
	emit_branch(code, BPF_JLE, R0, OFFSET, done);
	emit_next_chunk(code);
	emit_with_key(code, access->table, BPF_FUNC_map_lookup_elem);
	emit_branch_constant(code, BPF_JEQ, R0, 0, is_cut);
	emit_address(code, R1, SCRATCH, IN_BEGIN(code->has_wide_scratch, header));
	emit_alu(code, BPF_ADD, R1, OFFSET);
	emit_chunk_length(code, access);
	emit_empty_chunk(code);
	emit_delete(code, access->table, is_cut);
	emit_alu_constant(code, BPF_ADD, OFFSET, CHUNK_BYTES);
	emit_branch_constant(code, BPF_JLT, OFFSET, (int32_t)access->record_bytes, again);
	emit_jump(code, done);

	code_place(code, is_cut);
	WORK_SET_CONSTANT(code, key.chunk, 0);
	emit_delete(code, access->table, absent);
	emit_jump(code, damaged);
	code_place(code, done);
	WORK_SET_CONSTANT(code, key.chunk, 0);
}

/*
 * A chunk that is swept can be another's at once. But no other thread writes under this key, so if
 * the chunk is still there to be deleted, then what was copied from it is right.
 */
void emit_table_take(struct code *code, const struct table_access *access, struct label absent,
		     struct label damaged)
{
	emit_find_row(code, access->table);
	emit_key_arming(code, access);
	emit_find_first(code, access->table, absent);
	emit_take_first(code, access);
	if (access->record_bytes > CHUNK_BYTES)
		emit_take_rest(code, access, absent, damaged);
	emit_delete(code, access->table, absent);
}
