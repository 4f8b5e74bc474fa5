#include "arch/ppc64le/ppc64le.h"

#include "arch/common/call.h"
#include "arch/common/operand.h"
#include "arch/ppc64le/code.h"
#include "arch/ppc64le/frames.h"

#include <elf.h>
#include <glib.h>
#include <string.h>

#define WORD 8
#define MAX_FLOAT_MEMBERS 8
#define GENERAL_REGISTERS 32

enum {
	SP = 1,
	G = 30,
	LINK = 65,
	CTR
};

#define NUMBERED_REGISTERS                                                                         \
	"gpr0", "gpr1", "gpr2", "gpr3", "gpr4", "gpr5", "gpr6", "gpr7", "gpr8", "gpr9", "gpr10",   \
		"gpr11", "gpr12", "gpr13", "gpr14", "gpr15", "gpr16", "gpr17", "gpr18", "gpr19",   \
		"gpr20", "gpr21", "gpr22", "gpr23", "gpr24", "gpr25", "gpr26", "gpr27", "gpr28",   \
		"gpr29", "gpr30", "gpr31"

static const char *const registers[] = {NUMBERED_REGISTERS, [LINK] = "link", [CTR] = "ctr"};
static const char *const pt_regs[] = {
	NUMBERED_REGISTERS, "nip", "msr", "orig_gpr3", "ctr", "link", "xer", "ccr", NULL,
};

static int register_alias(const char *name)
{
	return numbered_register(name, *name == 'r' ? "r" : "", GENERAL_REGISTERS);
}

static bool in_float_registers(const struct shape *shape)
{
	unsigned floats = shape_float_members(shape);

	return floats && floats <= MAX_FLOAT_MEMBERS && shape->size <= 8UL * WORD &&
	       !shape->by_reference;
}

/* Lays a value over the parameter words from `word` on; the first eight of them are registers. */
static void take_words(struct argument *argument, uint64_t word, uint64_t size)
{
	const struct convention *c = &arch_ppc64le.c;
	uint64_t offset = 0;

	for (; offset < size && word < c->arguments.count; offset += WORD)
		argument_add(argument, PART_REGISTER, offset, WORD, c->arguments.numbers[word++]);
	if (offset < size)
		argument_add(argument, PART_STACK, offset, size - offset,
			     c->stack_offset + word * WORD);
}

/* Returns the parameter words that the result takes. Its address need not be handed back. */
static unsigned place_result(struct argument *result)
{
	if (in_float_registers(&result->shape))
		argument_add(result, PART_FLOAT_REGISTER, 0, result->shape.size, 0);
	else if (result->shape.by_reference || result->shape.size > 2UL * WORD)
		return 1;
	else
		take_words(result, 0, result->shape.size);
	return 0;
}

static void place(struct call *call)
{
	uint64_t word = 0;

	if (call->result_count) {
		if (call->results->shape.is_unknown)
			return;
		word = place_result(call->results);
	}
	for (unsigned i = 0; i < call->parameter_count; i++) {
		struct argument *parameter = &call->parameters[i];
		const struct shape *shape = &parameter->shape;
		uint64_t size = shape->by_reference ? WORD : shape->size;

		/* Whether a quadword is aligned depends on which format of it the build chose. */
		if (shape->is_unknown || (shape->alignment > WORD && word % 2))
			return;
		parameter->is_indirect = shape->by_reference;
		if (in_float_registers(shape))
			argument_add(parameter, PART_FLOAT_REGISTER, 0, size, 0);
		else
			take_words(parameter, word, size);
		word += (size + WORD - 1) / WORD;
	}
}

/* The memory at the sum of two registers. As the first, register 0 stands for the number 0. */
static bool parse_indexed(const struct arch *arch, const char *text, struct operand *operand)
{
	operand->in_memory = true;
	if (!operand_register(arch, &text, &operand->base) || !operand_skip(&text, ","))
		return false;
	operand->base = operand->base ?: NO_REGISTER;
	return operand_register(arch, &text, &operand->index.number) && !*text;
}

/* "9" or "%r9" is a register, "i42" a number, and "16(31)" and "9,10" are memory. */
static bool parse_operand(const struct arch *arch, const char *text, struct operand *operand)
{
	if (operand_skip(&text, "i"))
		return operand_number(&text, &operand->number) && !*text;
	if (strchr(text, ','))
		return parse_indexed(arch, text, operand);
	if (!strchr(text, '('))
		return operand_register(arch, &text, &operand->base) && !*text;
	operand->in_memory = true;
	return operand_number(&text, &operand->number) && operand_skip(&text, "(") &&
	       operand_register(arch, &text, &operand->base) && strcmp(text, ")") == 0;
}

static const struct tls_abi tls = {
	.pointer_register = 13,
	.pointer_bias = 0x7000,
	.block_bias = 0x8000,
	.dtv_offset = -0x7008,
	.has_static_pairs = true,
	.relocations = {[TLS_INITIAL_EXEC] = R_PPC64_TPREL64, [TLS_DYNAMIC] = R_PPC64_DTPMOD64},
	.offset_relocation = R_PPC64_DTPREL64,
};

const struct arch arch_ppc64le = {
	.name = "ppc64le",
	.elf_machine = EM_PPC64,
	.elf_class = ELFCLASS64,
	.word_size = WORD,
	.kernel = &arch_ppc64le,
	.code = &arch_code_ppc64le,
	.frames = &arch_frames_ppc64le,
	.registers = registers,
	.register_count = G_N_ELEMENTS(registers),
	.other_registers = (const char *const[]){"nip", "msr", "xer", "ccr", NULL},
	.program_counter = "nip",
	.pt_regs = pt_regs,
	.register_alias = register_alias,
	.stack_pointer = SP,
	.frame_pointer = SP,
	.cfa_bases = {31, 30},
	.saved_return_offset = 2 * WORD,
	.link_register = LINK,
	.goroutine_register = G,
	.clang_keeps_structs_whole = true,
	.stacks_hold_link = true,
	.first_return_is_zero = true,
	.tls = &tls,
	.got_relocation = R_PPC64_ADDR64,
	.ifunc_relocation = R_PPC64_IRELATIVE,
	.c.arguments = {8, {3, 4, 5, 6, 7, 8, 9, 10}},
	.c.results = {2, {3, 4}},
	.c.float_count = 13,
	.c.stack_offset = 32,
	.c.place = place,
	.go.arguments = {12, {3, 4, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17}},
	.go.results = {12, {3, 4, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17}},
	.go.float_count = 12,
	.go.stack_offset = 32,
	.go.place = call_place_go,
	.syscall_wrappers =
		(const struct syscall_wrapper[]){
			{"sys_", true, 8, {24, 32, 40, 48, 56, 64}},
			{0},
		},
	.parse_operand = parse_operand,
};
