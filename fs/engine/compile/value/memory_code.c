/*
 * Many kernel functions take pointers to user memory, and neither DWARF nor BTF need say which. On
 * all our machines the address tells, and the two plain helpers go by that.
 */
#include "fs/engine/compile/value/memory_code.h"

enum memory memory_of(const struct compilation *compilation, bool in_user_memory, bool is_from_task)
{
	if (compilation->plan->kind == PLAN_PROGRAM && !is_from_task)
		return MEMORY_OF_PROGRAM;
	return in_user_memory ? MEMORY_OF_USER : MEMORY_OF_EITHER;
}

bool read_can_wait(const struct compilation *compilation, enum memory memory)
{
	return compilation->is_sleepable && memory != MEMORY_OF_EITHER;
}

void emit_read(struct code *code, const struct compilation *compilation, enum memory memory,
	       struct label fault)
{
	if (read_can_wait(compilation, memory))
		emit_call(code, BPF_FUNC_copy_from_user);
	else if (memory != MEMORY_OF_EITHER)
		emit_call(code, BPF_FUNC_probe_read_user);
	else
		emit_call(code, BPF_FUNC_probe_read);
	emit_branch_constant(code, BPF_JNE, R0, 0, fault);
}

void emit_read_string(struct code *code, enum memory memory)
{
	emit_call(code, memory == MEMORY_OF_EITHER ? BPF_FUNC_probe_read_str
						   : BPF_FUNC_probe_read_user_str);
}

void emit_wrap_address(struct code *code, const struct compilation *compilation, enum memory memory,
		       enum bpf_register address)
{
	if (memory == MEMORY_OF_PROGRAM && compilation->plan->arch->word_size == sizeof(uint32_t))
		emit(code, (struct code_line){
				   .bits = {BPF_ALU | BPF_MOV | BPF_X, address, address, 0, 0}});
}
