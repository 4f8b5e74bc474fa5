#include "fs/engine/bpf/loop.h"

struct loop emit_loop(struct code *code, unsigned rounds)
{
	struct label again = code_label(code);

	emit_constant(code, ROUND, 0);
	code_place(code, again);
	return (struct loop){again, code_length(code), rounds};
}

void emit_loop_end(struct code *code, const struct loop *loop)
{
	emit_alu_constant(code, BPF_ADD, ROUND, 1);
	emit_branch_constant(code, BPF_JLT, ROUND, (int32_t)loop->rounds, loop->again);
	code->repeated += (code_length(code) - loop->first) * loop->rounds;
}

void emit_exit_unless(struct code *code, uint8_t test, enum bpf_register left, int32_t right,
		      struct label exit)
{
	struct label stay = code_label(code);

	emit_branch_constant(code, test, left, right, stay);
	emit_jump(code, exit);
	code_place(code, stay);
}

/* Of any number but 0, it or its negative has the top bit. */
void emit_is_nonzero(struct code *code, enum bpf_register number)
{
	emit_constant(code, R0, 0);
	emit_alu(code, BPF_SUB, R0, number);
	emit_alu(code, BPF_OR, number, R0);
	emit_alu_constant(code, BPF_RSH, number, 63);
}

void emit_is_zero(struct code *code, enum bpf_register number)
{
	emit_is_nonzero(code, number);
	emit_alu_constant(code, BPF_XOR, number, 1);
}

void emit_choose(struct code *code, enum bpf_register to, enum bpf_register condition,
		 enum bpf_register other)
{
	emit_alu(code, BPF_SUB, other, to);
	emit_alu(code, BPF_MUL, other, condition);
	emit_alu(code, BPF_ADD, to, other);
}

void emit_at_most(struct code *code, enum bpf_register number, int32_t most)
{
	emit_alu_constant(code, BPF_SUB, number, most);
	emit_move(code, R0, number);
	emit_alu_constant(code, BPF_RSH, R0, 63);
	emit_alu(code, BPF_MUL, number, R0);
	emit_alu_constant(code, BPF_ADD, number, most);
}
