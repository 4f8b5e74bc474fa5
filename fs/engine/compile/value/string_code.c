/*
 * A string is marked as cut only if more follows, and no page is touched that it does not reach.
 *
 * The helper for strings cannot wait for a page, and puts a NUL in the last byte that it reads. So
 * where it fails, a sleepable program reads a byte of each page with the helper that can, and tries
 * again. A string that fills its room has its last byte read again.
 */
#include "fs/engine/compile/value/string_code.h"

#include "fs/engine/compile/value/cgroup_code.h"
#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/compile/value/memory_code.h"

#define SOURCE R8 /* the string's address */
/* A counted string's length; for any other, the index of its last byte to read. */
#define EXTENT R9

/* On the stack. The verifier remembers that a pointer there is one. */
#define BYTE (-8)
#define DESTINATION (-16)

/* In the scratch. It forgets what these were, so that its paths meet. */
#define ROOM work[FORMULA_MAX_STEPS + 1]
#define PASSED work[FORMULA_MAX_STEPS + 2]

#define SMALLEST_PAGE 4096

_Static_assert(MOST_STRING_BYTES <= SMALLEST_PAGE, "a string and one more byte lie in two pages");
_Static_assert(SIZE_IN_SCRATCH(values) > MOST_VALUE_BYTES + MOST_STRING_BYTES,
	       "the verifier supposes the longest string at the last place");

struct string {
	struct code *code;
	const struct compilation *compilation;
	const struct site *site;
	const struct field *field;
	const struct record_value *value;
	enum memory memory;
	struct label fault;
	struct label read; /* with the length in R0 */
};

static bool is_comm(const struct field *field)
{
	unsigned count;
	const struct formula_step *steps = formula_steps(field->address, &count);

	return count == 1 && steps->kind == FORMULA_COMM && !field->length && !field->limit;
}

static bool is_cgroup(const struct field *field)
{
	unsigned count;

	formula_steps(field->address, &count);
	return count == 1 && formula_uses_fact(field->address, HIT_FACT_CGROUP) && !field->length &&
	       !field->limit;
}

unsigned string_most_bytes(const struct field *field)
{
	if (!record_size_varies(field) || is_comm(field))
		return 0;
	if (field->count)
		return field->count * field->size;
	return field->limit && !field->length ? MIN(field->limit, MOST_STRING_BYTES)
					      : MOST_STRING_BYTES;
}

static void set_status(const struct string *string, enum value_status status)
{
	emit_store_constant(string->code, 1, SCRATCH,
			    IN_SCRATCH(values) + (int)string->value->status_offset, status);
}

#define IN_VALUE(string, member)                                                                   \
	(IN_SCRATCH(values) +                                                                      \
	 (int)((string)->value->offset + offsetof(struct record_string, member)))

/* Leaves in R1, and in ROOM, how many bytes may be kept. Keeps R0. */
static void find_room(const struct string *string, unsigned end)
{
	struct code *code = string->code;
	struct label is_bounded = code_label(code);

	EMIT_GET(code, R2, header.values_size);
	emit_branch_constant(code, BPF_JGT, R2, (int32_t)end, string->fault);
	emit_address(code, R1, SCRATCH, IN_SCRATCH(values));
	emit_alu(code, BPF_ADD, R1, R2);
	emit_store(code, sizeof(uint64_t), R10, DESTINATION, R1);
	emit_constant(code, R1, end);
	emit_alu(code, BPF_SUB, R1, R2);
	emit_branch_constant(code, BPF_JLE, R1, MOST_STRING_BYTES, is_bounded);
	emit_constant(code, R1, MOST_STRING_BYTES);
	code_place(code, is_bounded);
	EMIT_SET(code, ROOM, R1);
}

/* From R1, which is within the room. */
static void set_extent(const struct string *string)
{
	EMIT_SET(string->code, PASSED, R1);
	EMIT_GET(string->code, EXTENT, PASSED);
	emit_branch_constant(string->code, BPF_JGT, EXTENT, MOST_STRING_BYTES, string->fault);
}

/* Makes the bytes in R1 a number of the array's elements, and no more than it may have. */
static void count_elements(const struct string *string)
{
	struct code *code = string->code;
	struct label is_bounded = code_label(code);

	emit_alu_constant(code, BPF_RSH, R1, __builtin_ctz(string->field->size));
	emit_branch_constant(code, BPF_JLE, R1, string->field->count, is_bounded);
	emit_constant(code, R1, string->field->count);
	code_place(code, is_bounded);
}

/* An empty one need not point anywhere. */
static void emit_counted(const struct string *string, unsigned end)
{
	struct code *code = string->code;
	struct label is_cut = code_label(code);
	struct label is_measured = code_label(code);

	emit_formula(code, string->compilation, string->site, string->field->length, string->fault);
	emit_branch_constant(code, BPF_JEQ, R0, 0, string->read);
	emit_branch_constant(code, BPF_JSLT, R0, 0, string->fault);
	find_room(string, end);
	if (string->field->count)
		count_elements(string);
	emit_branch(code, BPF_JGT, R0, R1, is_cut);
	emit_move(code, R1, R0);
	emit_jump(code, is_measured);
	code_place(code, is_cut);
	set_status(string, VALUE_CUT);
	code_place(code, is_measured);
	if (string->field->count)
		emit_alu_constant(code, BPF_LSH, R1, __builtin_ctz(string->field->size));
	set_extent(string);
	emit_load(code, sizeof(uint64_t), R1, R10, DESTINATION);
	emit_move(code, R2, EXTENT);
	emit_move(code, R3, SOURCE);
	emit_read(code, string->compilation, string->memory, string->fault);
	emit_move(code, R0, EXTENT);
}

/* Into BYTE: the first, or the one at EXTENT. */
static void read_byte(const struct string *string, bool is_last)
{
	struct code *code = string->code;

	emit_address(code, R1, R10, BYTE);
	emit_constant(code, R2, 1);
	emit_move(code, R3, SOURCE);
	if (is_last)
		emit_alu(code, BPF_ADD, R3, EXTENT);
	emit_read(code, string->compilation, string->memory, string->fault);
}

static void read_to_nul(const struct string *string)
{
	emit_load(string->code, sizeof(uint64_t), R1, R10, DESTINATION);
	emit_address(string->code, R2, EXTENT, 1);
	emit_move(string->code, R3, SOURCE);
	emit_read_string(string->code, string->memory);
}

/* If the first page is there and the helper fails, the string goes on in that of the last byte. */
static void read_pages(const struct string *string)
{
	struct code *code = string->code;
	struct label is_read = code_label(code);

	if (read_can_wait(string->compilation, string->memory)) {
		read_to_nul(string);
		emit_branch_constant(code, BPF_JSGE, R0, 0, is_read);
		read_byte(string, false);
		read_to_nul(string);
		emit_branch_constant(code, BPF_JSGE, R0, 0, is_read);
		read_byte(string, true);
	}
	read_to_nul(string);
	emit_branch_constant(code, BPF_JSLT, R0, 0, string->fault);
	code_place(code, is_read);
	emit_branch_constant(code, BPF_JEQ, R0, 0, string->read);
	emit_alu_constant(code, BPF_SUB, R0, 1);
}

/* An array may be full, and then has no NUL. Leaves its size in R0, if the string is in one. */
static bool emit_array_size(const struct string *string)
{
	if (!string->field->limit)
		return emit_dynamic_length(string->code, string->compilation, string->site,
					   string->field->address, string->fault);
	emit_constant(string->code, R0, string->field->limit);
	return true;
}

/* The byte at EXTENT is no NUL. It is either past the room, or the last of an array. */
static void take_last_byte(const struct string *string, bool is_in_array)
{
	struct code *code = string->code;
	struct label is_cut = code_label(code);

	if (is_in_array) {
		EMIT_GET(code, R2, ROOM);
		emit_branch(code, BPF_JGE, R0, R2, is_cut);
		emit_load(code, sizeof(uint64_t), R2, R10, DESTINATION);
		emit_alu(code, BPF_ADD, R2, EXTENT);
		emit_store(code, 1, R2, 0, R1);
		emit_alu_constant(code, BPF_ADD, R0, 1);
		emit_jump(code, string->read);
	}
	code_place(code, is_cut);
	set_status(string, VALUE_CUT);
}

static void emit_terminated(const struct string *string, unsigned end)
{
	struct code *code = string->code;
	struct label is_measured = code_label(code);

	emit_branch_constant(code, BPF_JEQ, SOURCE, 0, string->fault);

	bool is_in_array = emit_array_size(string);
	if (is_in_array)
		emit_branch_constant(code, BPF_JEQ, R0, 0, string->read);
	find_room(string, end);
	if (is_in_array) {
		emit_branch(code, BPF_JGT, R0, R1, is_measured);
		emit_address(code, R1, R0, -1);
	}
	code_place(code, is_measured);
	set_extent(string);
	read_pages(string);
	emit_branch(code, BPF_JLT, R0, EXTENT, string->read);
	read_byte(string, true);
	emit_move(code, R0, EXTENT);
	emit_load(code, 1, R1, R10, BYTE);
	emit_branch_constant(code, BPF_JEQ, R1, 0, string->read);
	take_last_byte(string, is_in_array);
}

static void emit_cgroup(const struct string *string, unsigned end)
{
	struct path_room room = {end, MOST_STRING_BYTES, code_label(string->code), string->fault};

	emit_cgroup_path(string->code, string->compilation, room);
	emit_jump(string->code, string->read);
	code_place(string->code, room.cut);
	set_status(string, VALUE_CUT);
}

static void emit_from_memory(const struct string *string, unsigned end)
{
	const struct field *field = string->field;

	emit_guarded_formula(string->code, string->compilation, string->site, field->address,
			     field->guards, string->fault);
	emit_move(string->code, SOURCE, R0);
	emit_wrap_address(string->code, string->compilation, string->memory, SOURCE);
	if (field->length)
		emit_counted(string, end);
	else
		emit_terminated(string, end);
}

void emit_string(struct code *code, const struct compilation *compilation, const struct site *site,
		 const struct field *field, const struct record_value *value, unsigned end,
		 struct label fault)
{
	enum memory memory = memory_of_field(compilation, field);
	struct string string = {code,  compilation, site,  field,
				value, memory,	    fault, code_label(code)};

	set_status(&string, VALUE_WHOLE);
	if (is_comm(field)) { /* the block begins with it */
		emit_store_constant(code, sizeof(uint32_t), SCRATCH, IN_VALUE(&string, offset), 0);
		emit_store_constant(code, sizeof(uint32_t), SCRATCH, IN_VALUE(&string, length),
				    COMM_SIZE);
		return;
	}
	if (is_cgroup(field))
		emit_cgroup(&string, end);
	else
		emit_from_memory(&string, end);
	code_place(code, string.read);
	EMIT_GET(code, R1, header.values_size);
	emit_store(code, sizeof(uint32_t), SCRATCH, IN_VALUE(&string, offset), R1);
	emit_store(code, sizeof(uint32_t), SCRATCH, IN_VALUE(&string, length), R0);
	emit_alu(code, BPF_ADD, R1, R0);
	EMIT_SET(code, header.values_size, R1);
}
