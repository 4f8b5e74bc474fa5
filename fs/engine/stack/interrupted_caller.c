#include "fs/engine/stack/interrupted_caller.h"

#define USER_CODE_SEGMENT 0x33 /* of a 64-bit program */
#define STACK_ALIGNMENT 16
#define LONGEST_FUNCTION 65536

#define CALL_DIRECT 0xe8
#define CALL_THROUGH_SLOT 0x15ff
#define JUMP_THROUGH_SLOT 0x25ff
#define ENDBR64 ((int32_t)0xfa1e0ff3)

/* Each of those has a 32-bit distance after its opcode. */
#define SLOT_INSTRUCTION 6

/* On the program's stack. */
#define WORD (-8)
#define RETURN_ADDRESS (-16)

bool caller_is_on_stack(const struct arch *arch)
{
	return arch->link_register == NO_REGISTER;
}

static void emit_register(struct code *code, const struct arch *arch, enum bpf_register to,
			  const char *name)
{
	emit_load(code, sizeof(uint64_t), to, CONTEXT,
		  (int)arch_register_offset(arch, arch_any_register(arch, name)));
}

/* R0 = the eight bytes at R9 + offset. */
static void emit_peek(struct code *code, int offset, struct label unknown)
{
	emit_address(code, R1, R10, WORD);
	emit_constant(code, R2, sizeof(uint64_t));
	emit_address(code, R3, R9, offset);
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_branch_constant(code, BPF_JNE, R0, 0, unknown);
	emit_load(code, sizeof(uint64_t), R0, R10, WORD);
}

/* R9 = what lies where a call leaves its return address, or above the frame pointer just pushed. */
static void emit_top_of_stack(struct code *code, const struct arch *arch, struct label unknown)
{
	struct label found = code_label(code);

	emit_register(code, arch, R9, "sp");
	emit_peek(code, 0, unknown);
	emit_branch_constant(code, BPF_JSET, R9, STACK_ALIGNMENT / 2, found);
	emit_register(code, arch, R1, "bp");
	emit_branch(code, BPF_JNE, R0, R1, unknown);
	emit_peek(code, sizeof(uint64_t), unknown);
	code_place(code, found);
	emit_move(code, R9, R0);
}

/* With the eight bytes before R9 in R0: adds the distance that they end with. R1 = its opcode. */
static void emit_add_distance(struct code *code)
{
	emit_move(code, R1, R0);
	emit_alu_constant(code, BPF_RSH, R1, 16);
	emit_alu_constant(code, BPF_AND, R1, 0xffff);
	emit_alu_constant(code, BPF_ARSH, R0, 32);
	emit_alu(code, BPF_ADD, R9, R0);
}

/* From the return address in R9 to where its call went, through the PLT too. */
static void emit_follow_call(struct code *code, struct label unknown)
{
	struct label slot = code_label(code), jump = code_label(code), done = code_label(code);

	emit_peek(code, -(int)sizeof(uint64_t), unknown);
	emit_add_distance(code);
	emit_branch_constant(code, BPF_JEQ, R1, CALL_THROUGH_SLOT, slot);
	emit_alu_constant(code, BPF_RSH, R1, 8);
	emit_branch_constant(code, BPF_JNE, R1, CALL_DIRECT, unknown);

	emit_peek(code, 0, unknown);
	emit_move(code, R1, R0);
	emit_alu_constant(code, BPF_LSH, R1, 32);
	emit_alu_constant(code, BPF_ARSH, R1, 32);
	emit_branch_constant(code, BPF_JNE, R1, ENDBR64, jump);
	emit_alu_constant(code, BPF_ADD, R9, sizeof(ENDBR64));
	emit_alu_constant(code, BPF_RSH, R0, 32);
	code_place(code, jump);
	emit_alu_constant(code, BPF_AND, R0, 0xffff);
	emit_branch_constant(code, BPF_JNE, R0, JUMP_THROUGH_SLOT, done);
	emit_alu_constant(code, BPF_ADD, R9, SLOT_INSTRUCTION);
	emit_peek(code, -(int)sizeof(uint64_t), unknown);
	emit_add_distance(code);

	code_place(code, slot);
	emit_peek(code, 0, unknown);
	emit_move(code, R9, R0);
	code_place(code, done);
}

/* The last test only spares the summaries some keys. The daemon compares the functions. */
void emit_called_function(struct code *code, const struct arch *arch, struct label unknown)
{
	code_comment(code, "look for the return address of a function without a frame");
	emit_register(code, arch, R0, "cs");
	emit_alu_constant(code, BPF_AND, R0, 0xffff);
	emit_branch_constant(code, BPF_JNE, R0, USER_CODE_SEGMENT, unknown);
	emit_top_of_stack(code, arch, unknown);
	emit_store(code, sizeof(uint64_t), R10, RETURN_ADDRESS, R9);
	emit_follow_call(code, unknown);
	emit_register(code, arch, R0, arch->program_counter);
	emit_alu(code, BPF_SUB, R0, R9);
	emit_alu_constant(code, BPF_ADD, R0, sizeof(ENDBR64));
	emit_branch_constant(code, BPF_JGT, R0, LONGEST_FUNCTION, unknown);
	emit_load(code, sizeof(uint64_t), R0, R10, RETURN_ADDRESS);
}
