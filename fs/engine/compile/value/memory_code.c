/*
 * Many kernel functions take pointers to user memory, and neither DWARF nor BTF need say which. On
 * all our machines the address tells, and the two plain helpers go by that.
 */
#include "fs/engine/compile/value/memory_code.h"

static bool reads_user_memory(const struct compilation *compilation, bool in_user_memory)
{
	return in_user_memory || compilation->plan->kind == PLAN_PROGRAM;
}

void emit_read(struct code *code, const struct compilation *compilation, bool in_user_memory,
	       struct label fault)
{
	if (compilation->is_sleepable)
		emit_call(code, BPF_FUNC_copy_from_user);
	else if (reads_user_memory(compilation, in_user_memory))
		emit_call(code, BPF_FUNC_probe_read_user);
	else
		emit_call(code, BPF_FUNC_probe_read);
	emit_branch_constant(code, BPF_JNE, R0, 0, fault);
}

void emit_read_string(struct code *code, const struct compilation *compilation, bool in_user_memory)
{
	emit_call(code, reads_user_memory(compilation, in_user_memory)
				? BPF_FUNC_probe_read_user_str
				: BPF_FUNC_probe_read_str);
}

void emit_wrap_address(struct code *code, const struct compilation *compilation,
		       enum bpf_register address)
{
	const struct arch *arch = compilation->plan->arch;

	if (compilation->plan->kind == PLAN_PROGRAM && arch->word_size == sizeof(uint32_t))
		emit(code, (struct code_line){
				   .bits = {BPF_ALU | BPF_MOV | BPF_X, address, address, 0, 0}});
}
