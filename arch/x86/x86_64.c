#include "arch/x86/x86_64.h"

#include "arch/common/call.h"
#include "arch/common/operand.h"
#include "arch/x86/code.h"
#include "arch/x86/frames.h"

#include <elf.h>
#include <glib.h>
#include <string.h>

#define WORD 8

enum {
	AX,
	DX,
	CX,
	BX,
	SI,
	DI,
	BP,
	SP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	IP
};

static const char *const registers[] = {"ax", "dx",  "cx",  "bx",  "si",  "di",	 "bp",	"sp", "r8",
					"r9", "r10", "r11", "r12", "r13", "r14", "r15", "ip"};

static const char *const pt_regs[] = {
	"r15", "r14", "r13", "r12", "bp",      "bx", "r11", "r10",   "r9", "r8", "ax",
	"cx",  "dx",  "si",  "di",  "orig_ax", "ip", "cs",  "flags", "sp", "ss", NULL,
};

static int register_alias(const char *name)
{
	static const char *const aliases[][5] = {
		{"rax", "eax", "al", "ah"}, {"rdx", "edx", "dl", "dh"}, {"rcx", "ecx", "cl", "ch"},
		{"rbx", "ebx", "bl", "bh"}, {"rsi", "esi", "sil"},	{"rdi", "edi", "dil"},
		{"rbp", "ebp", "bpl"},	    {"rsp", "esp", "spl"},
	};

	for (int i = AX; i <= SP; i++)
		if (g_strv_contains(aliases[i], name))
			return i;
	for (int i = R8; i <= R15; i++) {
		size_t length = strlen(registers[i]);

		if (g_str_has_prefix(name, registers[i]) && strlen(name) == length + 1 &&
		    strchr("dwb", name[length]))
			return i;
	}
	return strcmp(name, "rip") == 0 ? IP : NO_REGISTER;
}

enum word_class {
	CLASS_PADDING,
	CLASS_SSE,
	CLASS_INTEGER
};

/* Classifies the two words of a value; false if it goes in memory. */
static bool classify(const struct shape *shape, enum word_class classes[2])
{
	classes[0] = classes[1] = CLASS_PADDING;
	if (shape->size > 2UL * WORD)
		return false;
	for (unsigned i = 0; i < shape->scalar_count; i++) {
		const struct scalar *scalar = &shape->scalars[i];
		enum word_class class = scalar->is_float ? CLASS_SSE : CLASS_INTEGER;
		unsigned word = scalar->offset >= WORD;

		if (!scalar->size || scalar->offset % scalar->size ||
		    (scalar->is_float && scalar->size > WORD))
			return false;
		classes[word] = MAX(classes[word], class);
		if (scalar->size > WORD)
			classes[1] = class;
	}
	return true;
}

static bool take_registers(struct room *room, struct argument *argument)
{
	enum word_class classes[2];

	if (!classify(&argument->shape, classes))
		return false;

	unsigned integers = (classes[0] == CLASS_INTEGER) + (classes[1] == CLASS_INTEGER);
	unsigned floats = (classes[0] == CLASS_SSE) + (classes[1] == CLASS_SSE);
	if (room->registers + integers > room->list->count ||
	    room->floats + floats > arch_x86_64.c.float_count)
		return false;
	room->floats += floats;
	for (uint64_t i = 0; i < 2; i++)
		if (classes[i] == CLASS_INTEGER)
			room_take_register(room, argument, i * WORD, WORD);
		else if (classes[i] == CLASS_SSE)
			argument_add(argument, PART_FLOAT_REGISTER, i * WORD, WORD, 0);
	return true;
}

static bool can_classify(const struct shape *shape)
{
	return !shape->is_unknown &&
	       (!shape->is_opaque || shape->by_reference || shape->size > 2UL * WORD);
}

static void place_result(struct argument *result, struct room *arguments)
{
	const struct shape *shape = &result->shape;
	struct room room = {.list = &arch_x86_64.c.results};

	if (!shape->by_reference && shape->size == 2UL * WORD && shape_float_members(shape) == 1) {
		argument_add(result, PART_FLOAT_REGISTER, 0, shape->size, 0); /* long double */
	} else if (shape->by_reference || !take_registers(&room, result)) {
		room_take_pointer(&room, result, WORD);
		arguments->registers++;
	}
}

static void place(struct call *call)
{
	struct room room = {.list = &arch_x86_64.c.arguments};

	if (call->result_count) {
		if (!can_classify(&call->results->shape))
			return;
		place_result(call->results, &room);
	}
	for (unsigned i = 0; i < call->parameter_count; i++) {
		struct argument *parameter = &call->parameters[i];
		const struct shape *shape = &parameter->shape;

		if (!can_classify(shape))
			return;
		if (shape->by_reference) {
			room_take_pointer(&room, parameter, WORD);
		} else if (!take_registers(&room, parameter)) {
			/* Compilers disagree on an __int128 that finds no two registers. */
			if (!shape->is_aggregate && shape->size > WORD &&
			    !shape_float_members(shape))
				return;
			room_take_stack(&room, parameter, shape->size, MAX(shape->alignment, WORD));
		}
	}
}

static const struct tls_abi tls = {
	.pointer_register = NO_REGISTER,
	.grows_down = true,
	.dtv_offset = WORD,
	.relocations = {R_X86_64_TPOFF64, R_X86_64_TLSDESC, R_X86_64_DTPMOD64},
	.offset_relocation = R_X86_64_DTPOFF64,
};

const struct arch arch_x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.elf_class = ELFCLASS64,
	.word_size = WORD,
	.kernel = &arch_x86_64,
	.code = &arch_code_x86_64,
	.frames = &arch_frames_x86_64,
	.registers = registers,
	.register_count = G_N_ELEMENTS(registers),
	.other_registers = (const char *const[]){"flags", "orig_ax", "cs", "ss", NULL},
	.program_counter = "ip",
	.pt_regs = pt_regs,
	.register_alias = register_alias,
	.stack_pointer = SP,
	.frame_pointer = BP,
	.cfa_bases = {BP, BX},
	.saved_return_offset = WORD,
	.link_register = NO_REGISTER,
	.goroutine_register = R14,
	.tls = &tls,
	.got_relocation = R_X86_64_GLOB_DAT,
	.ifunc_relocation = R_X86_64_IRELATIVE,
	.uretprobe_syscall = 335,
	.c.arguments = {6, {DI, SI, DX, CX, R8, R9}},
	.c.results = {2, {AX, DX}},
	.c.float_count = 8,
	.c.place = place,
	.go.arguments = {9, {AX, BX, CX, DI, SI, R8, R9, R10, R11}},
	.go.results = {9, {AX, BX, CX, DI, SI, R8, R9, R10, R11}},
	.go.float_count = 15,
	.go.place = call_place_go,
	.syscall_wrappers =
		(const struct syscall_wrapper[]){
			{"__x64_sys_",
			 false,
			 8,
			 {112, 104, 96, 56, 72, 64}}, /* di si dx r10 r8 r9 */
			{"__ia32_sys_",
			 false,
			 4,
			 {40, 88, 96, 104, 112, 32}}, /* bx cx dx si di bp */
			{"__ia32_compat_sys_", false, 4, {40, 88, 96, 104, 112, 32}},
			{0},
		},
	.parse_operand = operand_parse_x86,
};
