/*
 * A string is marked as cut only if more follows, and no page is touched that it does not reach.
 *
 * The helper for strings cannot wait for a page, and puts a NUL in the last byte that it reads. So
 * where it fails, a sleepable program reads a byte of each page with the helper that can, and tries
 * again. A string that fills its room has its last byte read again.
 *
 * A buffer that runs into a page which cannot be read is cut there. Any other string is then `?`.
 */
#include "fs/engine/compile/value/string_code.h"

#include "fs/engine/compile/path/path_code.h"
#include "fs/engine/compile/value/cgroup_code.h"
#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/compile/value/memory_code.h"
#include "fs/engine/compile/value/network_code.h"
#include "fs/engine/compile/value/string_list_code.h"
#include "fs/event/field_style.h"

#define SOURCE R8 /* the string's address */
/* A counted string's length; for any other, the index of its last byte to read. */
#define EXTENT R9

/* On the stack. The verifier remembers that a pointer there is one. */
#define BYTE (-8)
#define DESTINATION (-16)
#define PAGES (-24) /* counts the rounds of a loop */

/* In the scratch. It forgets what these were, so that its paths meet. */
#define ROOM work[FORMULA_MAX_STEPS + 1]
#define PASSED work[FORMULA_MAX_STEPS + 2]

_Static_assert(SIZE_IN_SCRATCH(values) > MOST_VALUE_BYTES + MOST_STRING_BYTES,
	       "the verifier supposes the longest string at the last place");

struct string {
	struct code *code;
	const struct compilation *compilation;
	const struct site *site;
	const struct field *field;
	const struct record_value *value;
	enum memory memory;
	int32_t most; /* of its bytes */
	struct label fault;
	struct label unread; /* some of the bytes up to the one at EXTENT could not be read */
	struct label read;   /* with the length in R0 */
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
	if (field->style == STYLE_STRINGS)
		return MOST_STRING_BYTES;

	unsigned most = field->is_buffer ? MOST_BUFFER_BYTES : MOST_STRING_BYTES;
	return field->limit ? MIN(field->limit, most) : most;
}

static int status_offset(const struct string *string)
{
	return IN_SCRATCH(values) + (int)string->value->status_offset;
}

static void set_status(const struct string *string, enum value_status status)
{
	emit_store_constant(string->code, 1, SCRATCH, status_offset(string), status);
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
	emit_branch_constant(code, BPF_JLE, R1, string->most, is_bounded);
	emit_constant(code, R1, string->most);
	code_place(code, is_bounded);
	EMIT_SET(code, ROOM, R1);
}

/* From R1, which is within the room. */
static void set_extent(const struct string *string)
{
	EMIT_SET(string->code, PASSED, R1);
	EMIT_GET(string->code, EXTENT, PASSED);
	emit_branch_constant(string->code, BPF_JGT, EXTENT, string->most, string->fault);
}

/* So many that EXTENT says. */
static void read_bytes(const struct string *string, struct label failed)
{
	struct code *code = string->code;

	emit_load(code, sizeof(uint64_t), R1, R10, DESTINATION);
	emit_move(code, R2, EXTENT);
	emit_move(code, R3, SOURCE);
	emit_read(code, string->compilation, string->memory, failed);
	emit_move(code, R0, EXTENT);
}

/* The most times that its bytes and one more can go on from one page to the next. */
static int most_crossings(const struct string *string)
{
	return (string->most + SMALLEST_PAGE - 1) / SMALLEST_PAGE;
}

/* Leaves out one page after another, from that of the byte at EXTENT, until the rest is read. */
static void emit_readable_part(const struct string *string)
{
	struct code *code = string->code;
	struct label again = code_label(code), failed = code_label(code);

	emit_constant(code, R0, 0);
	code_place(code, again);
	emit_store(code, sizeof(uint64_t), R10, PAGES, R0);
	emit_move(code, R1, SOURCE);
	emit_alu(code, BPF_ADD, R1, EXTENT);
	emit_alu_constant(code, BPF_AND, R1, -SMALLEST_PAGE);
	emit_alu(code, BPF_SUB, R1, SOURCE);
	emit_branch_constant(code, BPF_JSLE, R1, 0, string->fault);
	set_extent(string);
	set_status(string, VALUE_CUT);
	read_bytes(string, failed);
	emit_jump(code, string->read);

	code_place(code, failed);
	emit_alu_constant(code, BPF_SUB, EXTENT, 1);
	emit_load(code, sizeof(uint64_t), R0, R10, PAGES);
	emit_alu_constant(code, BPF_ADD, R0, 1);
	emit_branch_constant(code, BPF_JLT, R0, most_crossings(string), again);
	emit_jump(code, string->fault);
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
		emit_alu_constant(code, BPF_RSH, R1, __builtin_ctz(string->field->size));
	emit_branch(code, BPF_JGT, R0, R1, is_cut);
	emit_move(code, R1, R0);
	emit_jump(code, is_measured);
	code_place(code, is_cut);
	set_status(string, VALUE_CUT);
	code_place(code, is_measured);
	if (string->field->count)
		emit_alu_constant(code, BPF_LSH, R1, __builtin_ctz(string->field->size));
	set_extent(string);
	read_bytes(string, string->unread);
}

/* Into BYTE, from the address in R3. */
static void read_byte(const struct string *string)
{
	emit_address(string->code, R1, R10, BYTE);
	emit_constant(string->code, R2, 1);
	emit_read(string->code, string->compilation, string->memory, string->unread);
}

static void read_last_byte(const struct string *string)
{
	emit_move(string->code, R3, SOURCE);
	emit_alu(string->code, BPF_ADD, R3, EXTENT);
	read_byte(string);
}

static void read_to_nul(const struct string *string)
{
	emit_load(string->code, sizeof(uint64_t), R1, R10, DESTINATION);
	emit_address(string->code, R2, EXTENT, 1);
	emit_move(string->code, R3, SOURCE);
	emit_read_string(string->code, string->memory);
}

/* If some pages are there and the helper fails, the string goes on in the next. */
static void read_pages(const struct string *string)
{
	struct code *code = string->code;
	struct label is_read = code_label(code);

	if (read_can_wait(string->compilation, string->memory)) {
		struct label is_last = code_label(code);

		for (int page = 0; page < most_crossings(string); page++) {
			if (page)
				emit_branch_constant(code, BPF_JLT, EXTENT, page * SMALLEST_PAGE,
						     is_last);
			read_to_nul(string);
			emit_branch_constant(code, BPF_JSGE, R0, 0, is_read);
			emit_address(code, R3, SOURCE, page * SMALLEST_PAGE);
			read_byte(string);
		}
		code_place(code, is_last);
		read_to_nul(string);
		emit_branch_constant(code, BPF_JSGE, R0, 0, is_read);
		read_last_byte(string);
	}
	read_to_nul(string);
	emit_branch_constant(code, BPF_JSLT, R0, 0, string->unread);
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
	read_last_byte(string);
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
	if (!field->is_buffer)
		return;
	emit_jump(string->code, string->read);
	code_place(string->code, string->unread);
	emit_readable_part(string);
}

/* Text that is gathered from many places. */
static void emit_by_pointers(const struct string *string, unsigned end)
{
	const struct field *field = string->field;
	int status = status_offset(string);

	emit_guarded_formula(string->code, string->compilation, string->site, field->address,
			     field->guards, string->fault);
	if (field->path)
		emit_path(string->code,
			  &(struct path_request){field->path, end, status, string->fault});
	else
		emit_string_list(string->code,
				 &(struct string_list_request){string->compilation, field, end,
							       status, string->fault});
}

void emit_string(struct code *code, const struct compilation *compilation, const struct site *site,
		 const struct field *field, const struct record_value *value, unsigned end,
		 struct label fault)
{
	struct string string = {
		.code = code,
		.compilation = compilation,
		.site = site,
		.field = field,
		.value = value,
		.memory = memory_of_field(compilation, field),
		.most = (int32_t)string_most_bytes(field),
		.fault = fault,
		.unread = field->is_buffer ? code_label(code) : fault,
		.read = code_label(code),
	};

	set_status(&string, VALUE_WHOLE);
	if (is_comm(field)) { /* the block begins with it */
		emit_store_constant(code, sizeof(uint32_t), SCRATCH, IN_VALUE(&string, offset), 0);
		emit_store_constant(code, sizeof(uint32_t), SCRATCH, IN_VALUE(&string, length),
				    COMM_SIZE);
		return;
	}
	if (is_cgroup(field))
		emit_cgroup(&string, end);
	else if (field->style == STYLE_PATH || field->style == STYLE_STRINGS)
		emit_by_pointers(&string, end);
	else if (field_is_network_address(field))
		emit_network_address(code, compilation, site, field, end, fault);
	else
		emit_from_memory(&string, end);
	code_place(code, string.read);
	EMIT_GET(code, R1, header.values_size);
	emit_store(code, sizeof(uint32_t), SCRATCH, IN_VALUE(&string, offset), R1);
	emit_store(code, sizeof(uint32_t), SCRATCH, IN_VALUE(&string, length), R0);
	emit_alu(code, BPF_ADD, R1, R0);
	EMIT_SET(code, header.values_size, R1);
}
