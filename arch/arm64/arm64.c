#include "arch/arm64/arm64.h"

#include "arch/arm64/code.h"
#include "arch/arm64/frames.h"
#include "arch/common/call.h"
#include "arch/common/operand.h"

#include <elf.h>
#include <glib.h>
#include <string.h>

#ifndef R_AARCH64_IRELATIVE /* musl lacks it */
#define R_AARCH64_IRELATIVE 1032
#endif

#define WORD 8
#define MAX_FLOAT_MEMBERS 4

enum {
	G = 28,
	FP,
	LR,
	SP
};

#define NUMBERED_REGISTERS                                                                         \
	"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",    \
		"x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24",       \
		"x25", "x26", "x27", "x28", "x29", "x30"

static const char *const registers[] = {NUMBERED_REGISTERS, "sp"};
static const char *const pt_regs[] = {NUMBERED_REGISTERS, "sp", "pc", "pstate", NULL};

static int register_alias(const char *name)
{
	if (strcmp(name, "fp") == 0)
		return FP;
	if (strcmp(name, "lr") == 0)
		return LR;
	return numbered_register(name, "w", SP);
}

static void place_value(struct room *room, struct argument *argument)
{
	const struct shape *shape = &argument->shape;
	unsigned floats = shape_float_members(shape);
	unsigned alignment = shape->alignment > WORD ? 2 * WORD : WORD;

	if (!shape->by_reference && floats && floats <= MAX_FLOAT_MEMBERS) {
		room->floats += floats;
		if (room->floats <= arch_arm64.c.float_count)
			argument_add(argument, PART_FLOAT_REGISTER, 0, shape->size, 0);
		else
			room_take_stack(room, argument, shape->size, alignment);
		return;
	}
	if (shape->by_reference || shape->size > 2UL * WORD) {
		room_take_pointer(room, argument, WORD);
		return;
	}
	if (alignment > WORD)
		room->registers += room->registers % 2;
	if (room->registers + (shape->size + WORD - 1) / WORD > room->list->count) {
		room->registers = room->list->count;
		room_take_stack(room, argument, shape->size, alignment);
		return;
	}
	for (uint64_t offset = 0; offset < shape->size; offset += WORD)
		room_take_register(room, argument, offset, WORD);
}

static void place(struct call *call)
{
	struct room room = {.list = &arch_arm64.c.results};

	/* The address of a result in memory comes in x8, which the function need not keep. */
	if (call->result_count && !call->results->shape.is_unknown) {
		place_value(&room, call->results);
		if (call->results->is_indirect)
			call->results->part_count = 0;
	}
	room = (struct room){.list = &arch_arm64.c.arguments};
	for (unsigned i = 0; i < call->parameter_count && !call->parameters[i].shape.is_unknown;
	     i++)
		place_value(&room, &call->parameters[i]);
}

/* Clang puts `#` before a number. */
static bool parse_number(const char **text, int64_t *number)
{
	operand_skip(text, "#");
	return operand_number(text, number);
}

/* What may follow an index register: ", lsl 3", ", sxtw" or ", uxtw 2". */
static bool parse_scaling(const char **text, struct operand_index *index)
{
	int64_t shift = 0;

	if (!operand_skip(text, ","))
		return true;
	index->is_signed = operand_skip(text, "sxtw");
	if (index->is_signed || operand_skip(text, "uxtw"))
		index->bits = 32;
	else if (!operand_skip(text, "lsl") && !operand_skip(text, "sxtx"))
		return false;
	if (**text != ']' && (!parse_number(text, &shift) || shift < 0 || shift > 4))
		return false;
	index->shift = shift;
	return true;
}

/* "x0", "42", "[sp]", "[sp, 16]" or "[x0, x1, lsl 2]". */
static bool parse_operand(const struct arch *arch, const char *text, struct operand *operand)
{
	if (strcmp(text, "xzr") == 0 || strcmp(text, "wzr") == 0)
		return true;
	operand->in_memory = operand_skip(&text, "[");
	if (!operand_register(arch, &text, &operand->base))
		return !operand->in_memory && parse_number(&text, &operand->number) && !*text;
	if (!operand->in_memory)
		return !*text;
	if (operand_skip(&text, ",") && !(operand_register(arch, &text, &operand->index.number)
						  ? parse_scaling(&text, &operand->index)
						  : parse_number(&text, &operand->number)))
		return false;
	return strcmp(text, "]") == 0;
}

static const struct tls_abi tls = {
	.pointer_register = NO_REGISTER,
	.is_saved_late = true,
	.reserved = 16,
	.relocations = {R_AARCH64_TLS_TPREL, R_AARCH64_TLSDESC, R_AARCH64_TLS_DTPMOD},
	.offset_relocation = R_AARCH64_TLS_DTPREL,
};

const struct arch arch_arm64 = {
	.name = "arm64",
	.elf_machine = EM_AARCH64,
	.elf_class = ELFCLASS64,
	.word_size = WORD,
	.kernel = &arch_arm64,
	.code = &arch_code_arm64,
	.frames = &arch_frames_arm64,
	.registers = registers,
	.register_count = G_N_ELEMENTS(registers),
	.other_registers = (const char *const[]){"pc", "pstate", NULL},
	.program_counter = "pc",
	.pt_regs = pt_regs,
	.register_alias = register_alias,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.cfa_bases = {FP, 19},
	.saved_return_offset = WORD,
	.signs_returns = true,
	.link_register = LR,
	.clang_keeps_structs_whole = true,
	.goroutine_register = G,
	.tls = &tls,
	.got_relocation = R_AARCH64_GLOB_DAT,
	.ifunc_relocation = R_AARCH64_IRELATIVE,
	.c.arguments = {8, {0, 1, 2, 3, 4, 5, 6, 7}},
	.c.results = {2, {0, 1}},
	.c.result_address = 8,
	.c.float_count = 8,
	.c.place = place,
	.go.arguments = {16, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
	.go.results = {16, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
	.go.float_count = 16,
	.go.stack_offset = 8,
	.go.place = call_place_go,
	.syscall_wrappers =
		(const struct syscall_wrapper[]){
			{"__arm64_sys_", false, 8, {0, 8, 16, 24, 32, 40}},
			{"__arm64_compat_sys_", false, 4, {0, 8, 16, 24, 32, 40}},
			{0},
		},
	.parse_operand = parse_operand,
};
