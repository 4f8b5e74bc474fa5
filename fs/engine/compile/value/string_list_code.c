/*
 * Each pointer is followed by itself. The strings of argv usually lie one after another, but a
 * program may pass any, and the environment's come right behind them.
 */
#include "fs/engine/compile/value/string_list_code.h"

#include "fs/engine/bpf/loop.h"
#include "fs/engine/compile/value/memory_code.h"
#include "fs/record/string_list.h"
#include "fs/record/values.h"

#define NEXT R9 /* the address of the next pointer */

/* On the stack. */
#define LOADED (-8)
#define ELEMENT (-16) /* where the string's mark goes */

/* In the scratch, where the verifier does not track them, so that its paths meet. */
#define ROOM work[0]
#define USED work[1]
#define STRING work[2]

_Static_assert(MOST_STRING_BYTES <= SMALLEST_PAGE, "a string lies in two pages");
_Static_assert(STRING_IS_UNREAD == 0 && STRING_IS_READ == 1, "a mark is computed");

struct list_reader {
	struct code *code;
	const struct string_list_request *request;
	enum memory memory;
	struct label whole;
	struct label cut;	    /* after a string */
	struct label cut_in_string; /* which has filled the room */
	struct label unread;	    /* the next pointer */
};

static void emit_find_room(const struct list_reader *reader)
{
	struct code *code = reader->code;

	emit_constant(code, R1, reader->request->end);
	EMIT_GET(code, R0, header.values_size);
	emit_alu(code, BPF_SUB, R1, R0);
	emit_at_most(code, R1, MOST_STRING_BYTES);
	EMIT_SET(code, ROOM, R1);
	EMIT_SET_CONSTANT(code, USED, 0);
}

/* Sets STRING, and leaves at the NULL. */
static void emit_next_pointer(const struct list_reader *reader)
{
	struct code *code = reader->code;
	unsigned size = reader->request->field->size;

	emit_address(code, R1, R10, LOADED);
	emit_constant(code, R2, size);
	emit_move(code, R3, NEXT);
	emit_read(code, reader->request->compilation, reader->memory, reader->unread);
	emit_load(code, size, R3, R10, LOADED);
	emit_exit_unless(code, BPF_JNE, R3, 0, reader->whole);
	EMIT_SET(code, STRING, R3);
	emit_alu_constant(code, BPF_ADD, NEXT, (int32_t)size);
}

/* It asks for one byte more than there is room for, which tells a string that is too long. */
static void emit_try_string(const struct list_reader *reader)
{
	struct code *code = reader->code;

	EMIT_GET(code, R2, ROOM);
	EMIT_GET(code, R0, USED);
	emit_alu(code, BPF_SUB, R2, R0);
	emit_alu_constant(code, BPF_SUB, R2, EMPTY_STRING_BYTES);
	emit_exit_unless(code, BPF_JLE, R2, MOST_STRING_BYTES, reader->cut);
	emit_alu_constant(code, BPF_ADD, R2, EMPTY_STRING_BYTES);
	EMIT_GET(code, R1, header.values_size);
	emit_alu(code, BPF_ADD, R0, R1);
	emit_exit_unless(code, BPF_JLE, R0, (int32_t)reader->request->end, reader->request->fault);
	emit_address(code, R1, SCRATCH, IN_SCRATCH(values));
	emit_alu(code, BPF_ADD, R1, R0);
	emit_store(code, sizeof(uint64_t), R10, ELEMENT, R1);
	emit_alu_constant(code, BPF_ADD, R1, 1);
	emit_store_constant(code, 1, R1, 0, '\0');
	EMIT_GET(code, R3, STRING);
	emit_read_string(code, reader->memory);
}

/* Waits for the page of the address in R3, if R2 is 1 and not 0. */
static void emit_touch(struct code *code)
{
	emit_address(code, R1, R10, LOADED);
	emit_call(code, BPF_FUNC_copy_from_user);
}

/* The helper for strings cannot wait. If it fails with the first page there, it needs the next. */
static void emit_fetch_pages(const struct list_reader *reader)
{
	struct code *code = reader->code;

	emit_constant(code, R2, 1);
	EMIT_GET(code, R3, STRING);
	emit_touch(code);
	emit_try_string(reader);
	emit_move(code, R2, R0);
	emit_alu_constant(code, BPF_RSH, R2, 63);
	EMIT_GET(code, R3, STRING);
	emit_alu_constant(code, BPF_OR, R3, SMALLEST_PAGE - 1);
	emit_alu_constant(code, BPF_ADD, R3, 1);
	emit_touch(code);
}

/* If R2 is 1 and not 0. A branch would double the paths that the verifier walks. */
static void emit_note_unread(const struct list_reader *reader)
{
	struct code *code = reader->code;

	emit_move(code, R3, R2);
	emit_alu_constant(code, BPF_MUL, R3, VALUE_PARTIAL);
	emit_load(code, 1, R1, SCRATCH, reader->request->status_offset);
	emit_alu(code, BPF_OR, R1, R3);
	emit_store(code, 1, SCRATCH, reader->request->status_offset, R1);
}

/* With the helper's answer in R0. Where it fails, it leaves zeros. */
static void emit_keep_string(const struct list_reader *reader)
{
	struct code *code = reader->code;

	emit_move(code, R2, R0);
	emit_alu_constant(code, BPF_RSH, R2, 63);
	emit_note_unread(reader);
	emit_alu_constant(code, BPF_XOR, R2, 1);
	emit_load(code, sizeof(uint64_t), R1, R10, ELEMENT);
	emit_store(code, 1, R1, 0, R2);
	emit_alu(code, BPF_MUL, R2, R0);
	emit_move(code, R3, R2);
	emit_is_zero(code, R3);
	emit_alu(code, BPF_ADD, R2, R3);

	EMIT_GET(code, R1, USED);
	emit_alu(code, BPF_ADD, R1, R2);
	emit_alu_constant(code, BPF_ADD, R1, 1);
	EMIT_SET(code, USED, R1);
	EMIT_GET(code, R0, ROOM);
	emit_alu(code, BPF_SUB, R0, R1);
	emit_exit_unless(code, BPF_JSGE, R0, 0, reader->cut_in_string);
}

/* An array may be full, and then has no NULL. */
static void emit_strings(const struct list_reader *reader)
{
	struct code *code = reader->code;
	uint32_t elements = reader->request->field->limit ?: UINT32_MAX;
	struct loop loop = emit_loop(code, MIN(elements, MOST_LISTED_STRINGS));

	emit_next_pointer(reader);
	if (read_can_wait(reader->request->compilation, reader->memory))
		emit_fetch_pages(reader);
	emit_try_string(reader);
	emit_keep_string(reader);
	emit_loop_end(code, &loop);
	if (elements > MOST_LISTED_STRINGS)
		emit_next_pointer(reader);
	emit_jump(code, elements > MOST_LISTED_STRINGS ? reader->cut : reader->whole);
}

void emit_string_list(struct code *code, const struct string_list_request *request)
{
	struct list_reader reader = {
		.code = code,
		.request = request,
		.memory = memory_of_field(request->compilation, request->field),
		.whole = code_label(code),
		.cut = code_label(code),
		.cut_in_string = code_label(code),
		.unread = code_label(code),
	};

	emit_move(code, NEXT, R0);
	emit_wrap_address(code, request->compilation, reader.memory, NEXT);
	emit_branch_constant(code, BPF_JEQ, NEXT, 0, request->fault);
	emit_find_room(&reader);
	emit_strings(&reader);

	code_place(code, reader.cut_in_string); /* the last byte may be the string's last */
	EMIT_GET(code, R0, ROOM);
	emit_alu_constant(code, BPF_SUB, R0, 1);
	EMIT_SET(code, USED, R0);
	code_place(code, reader.unread);
	EMIT_GET(code, R0, USED);
	emit_branch_constant(code, BPF_JEQ, R0, 0, request->fault);
	code_place(code, reader.cut);
	emit_store_constant(code, 1, SCRATCH, request->status_offset, VALUE_CUT);
	code_place(code, reader.whole);
	EMIT_GET(code, R0, USED);
}
