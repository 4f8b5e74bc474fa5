/*
 * Before Linux 5.16 a kretprobe's registers have the address of its trampoline. The true one is in
 * its struct kretprobe_instance, which a program is not given. But the functions that call the
 * program keep a pointer to that in their frames, and it is known by its `fp`: on x86 the address
 * of the saved stack pointer, on arm64 its value.
 */
#include "fs/engine/stack/kretprobe_caller.h"

#define WORDS_SEARCHED 32

/* An instance is in the same region as a task, both being slab objects. No read there faults. */
#define REGION_BITS 40

/* Words of the scratch's `work`, after the copy of those frames. */
enum {
	TASK = WORDS_SEARCHED,
	REGISTERS,
	INSTANCE,
	RETURN_BEFORE_TASK = INSTANCE + 3, /* Linux 5.10 has the task in the next word */
	RETURN_OR_TASK,
	FRAME,
	INSTANCE_END,
};

static void emit_read_into_work(struct code *code, int first, int end)
{
	emit_address(code, R1, SCRATCH, IN_SCRATCH(work) + first * (int)sizeof(uint64_t));
	emit_constant(code, R2, (end - first) * sizeof(uint64_t));
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

/* Jumps to `found` if R3 points to the instance, which is then in `work`. */
static void emit_try_pointer(struct code *code, const struct arch *arch, struct label found)
{
	int stack_pointer = (int)arch_register_offset(arch, arch->stack_pointer);
	struct label wrong = code_label(code);

	EMIT_GET(code, R0, work[TASK]);
	emit_alu(code, BPF_SUB, R0, R3);
	emit_alu_constant(code, BPF_ARSH, R0, REGION_BITS);
	emit_alu_constant(code, BPF_ADD, R0, 1);
	emit_branch_constant(code, BPF_JGT, R0, 1, wrong);
	emit_read_into_work(code, INSTANCE, INSTANCE_END);
	EMIT_GET(code, R0, work[FRAME]);
	if (arch->link_register == NO_REGISTER) {
		EMIT_GET(code, R1, work[REGISTERS]);
		emit_alu_constant(code, BPF_ADD, R1, stack_pointer);
	} else {
		emit_load(code, sizeof(uint64_t), R1, CONTEXT, stack_pointer);
	}
	emit_branch(code, BPF_JEQ, R0, R1, found);
	code_place(code, wrong);
}

void emit_kretprobe_caller(struct code *code, const struct arch *arch, struct label unknown)
{
	struct label again = code_label(code), found = code_label(code), done = code_label(code);

	code_comment(code, "find the address that the kretprobe has replaced");
	emit_call(code, BPF_FUNC_get_current_task);
	EMIT_SET(code, work[TASK], R0);
	EMIT_SET(code, work[REGISTERS], CONTEXT);
	emit_move(code, R3, R10);
	emit_read_into_work(code, 0, WORDS_SEARCHED);
	emit_constant(code, R9, 0);

	code_place(code, again);
	emit_move(code, R3, SCRATCH);
	emit_alu(code, BPF_ADD, R3, R9);
	emit_load(code, sizeof(uint64_t), R3, R3, IN_SCRATCH(work));
	emit_try_pointer(code, arch, found);
	emit_alu_constant(code, BPF_ADD, R9, sizeof(uint64_t));
	emit_branch_constant(code, BPF_JLT, R9, WORDS_SEARCHED * sizeof(uint64_t), again);
	emit_jump(code, unknown);

	code_place(code, found);
	EMIT_GET(code, R0, work[RETURN_OR_TASK]);
	EMIT_GET(code, R1, work[TASK]);
	emit_branch(code, BPF_JNE, R0, R1, done);
	EMIT_GET(code, R0, work[RETURN_BEFORE_TASK]);
	code_place(code, done);
}
