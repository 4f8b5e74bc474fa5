#include "arch/x86/i386.h"

#include "arch/common/call.h"
#include "arch/common/operand.h"
#include "arch/x86/code.h"
#include "arch/x86/frames.h"
#include "arch/x86/x86_64.h"

#include <elf.h>
#include <glib.h>

#define WORD 4

enum {
	AX,
	CX,
	DX,
	BX,
	SP,
	BP,
	SI,
	DI,
	IP
};

static const char *const registers[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "ip"};

static int register_alias(const char *name)
{
	const char *wide = arch_register_name(&arch_x86_64, arch_x86_64.register_alias(name));

	for (int i = AX; i <= IP; i++)
		if (g_strcmp0(registers[i], wide) == 0)
			return i;
	return NO_REGISTER;
}

static void place_result(struct argument *result, struct room *arguments)
{
	const struct shape *shape = &result->shape;
	struct room room = {.list = &arch_i386.c.results};

	if (shape->is_aggregate) {
		room_take_pointer(&room, result, WORD);
		arguments->stack += WORD;
	} else if (shape_float_members(shape)) {
		argument_add(result, PART_FLOAT_REGISTER, 0, shape->size, 0);
	} else {
		room_take_register(&room, result, 0, WORD);
		if (shape->size > WORD)
			room_take_register(&room, result, WORD, WORD);
	}
}

static void place(struct call *call)
{
	struct room room = {.list = &arch_i386.c.arguments};

	if (call->result_count) {
		if (call->results->shape.is_unknown)
			return;
		place_result(call->results, &room);
	}
	for (unsigned i = 0; i < call->parameter_count; i++) {
		struct argument *parameter = &call->parameters[i];
		const struct shape *shape = &parameter->shape;

		if (shape->by_reference)
			room_take_pointer(&room, parameter, WORD);
		else if (shape->is_unknown || (!shape->scalar_count && shape->size == 1))
			return; /* compilers disagree on the room that an empty class takes */
		else
			room_take_stack(&room, parameter, shape->size, WORD);
	}
}

const struct arch arch_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
	.elf_class = ELFCLASS32,
	.word_size = WORD,
	.kernel = &arch_x86_64,
	.code = &arch_code_i386,
	.frames = &arch_frames_i386,
	.registers = registers,
	.register_count = G_N_ELEMENTS(registers),
	.other_registers = (const char *const[]){"flags", "cs", "ss", NULL},
	.program_counter = "ip",
	.register_alias = register_alias,
	.stack_pointer = SP,
	.frame_pointer = BP,
	.cfa_bases = {BP, BX},
	.saved_return_offset = WORD,
	.link_register = NO_REGISTER,
	.goroutine_register = NO_REGISTER,
	.callee_pops_result = true,
	.local_calls_differ = true,
	.got_relocation = R_386_GLOB_DAT,
	.ifunc_relocation = R_386_IRELATIVE,
	.c.results = {2, {AX, DX}},
	.c.place = place,
	.go.place = call_place_go,
	.syscall_wrappers = (const struct syscall_wrapper[]){{0}},
	.parse_operand = operand_parse_x86,
};
