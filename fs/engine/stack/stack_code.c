/*
 * bpf_get_stack builds a stack in a buffer that each CPU has one of, and takes it for granted that
 * its caller is not preempted. From Linux 6.0 a uprobe's program can be. It may then get another
 * thread's frames, and while it waits no tool gets any on that CPU.
 *
 * So only programs on the kernel rely on the helper. One on a uprobe follows the frame pointers
 * itself, as the kernel would. What it cannot know is the return address that a uretprobe has
 * replaced. Where it may have met one it asks the helper too, and the daemon compares the two.
 */
#include "fs/engine/stack/stack_code.h"

#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/scope/task_ids.h"
#include "fs/engine/stack/interrupted_caller.h"
#include "fs/engine/stack/kretprobe_caller.h"

#include <string.h>

#define HEADER R8 /* the struct stack_header */
#define DEPTH R9

#define IN_HEADER(member) ((int)offsetof(struct stack_header, member))
#define FRAMES ((int)sizeof(struct stack_header))

/* In a record, besides its header and its values. */
#define MOST_BEFORE_STACK 0
#define MOST_BEFORE_FRAMES (FRAMES + MOST_FRAME_BYTES)

/* On the program's stack. */
#define FRAME_RECORD (-24) /* a frame's first words: the next frame's address, and more */
#define FRAME_ADDRESS (-32)

size_t stack_most_bytes(const struct plan *plan, enum stack_kind kind, bool is_beginning)
{
	bool has_user = (kind & STACK_USER) && !is_beginning;
	size_t lists =
		plan->kind == PLAN_PROGRAM ? 2 * has_user : !!(kind & STACK_KERNEL) + has_user;
	size_t called = plan->kind == PLAN_TIMER && kind == STACK_USER ? sizeof(uint64_t) : 0;

	return kind ? FRAMES + lists * MOST_FRAME_BYTES + called : 0;
}

/* to = the end of the scratch's record. The verifier must see that it has no more than `most`. */
static void emit_record_end(struct code *code, enum bpf_register to, size_t most,
			    struct label beyond)
{
	most += sizeof(struct record_header) + scratch_value_bytes(code->has_wide_scratch);
	EMIT_GET(code, R0, size);
	emit_branch_constant(code, BPF_JGT, R0, (int32_t)most, beyond);
	emit_address(code, to, SCRATCH, IN_SCRATCH(header));
	emit_alu(code, BPF_ADD, to, R0);
}

static void emit_grow(struct code *code, enum bpf_register bytes)
{
	EMIT_GET(code, R1, size);
	emit_alu(code, BPF_ADD, R1, bytes);
	EMIT_SET(code, size, R1);
}

static void emit_flag(struct code *code, enum stack_flag flag)
{
	emit_load(code, 1, R0, HEADER, IN_HEADER(flags));
	emit_alu_constant(code, BPF_OR, R0, flag);
	emit_store(code, 1, HEADER, IN_HEADER(flags), R0);
}

/* Adds what bpf_get_stack gives, and sets the header's count at `count`, or else `failure`. */
static void emit_get_stack(struct code *code, int flags, int count, enum stack_flag failure)
{
	struct label failed = code_label(code), done = code_label(code);

	emit_record_end(code, R2, MOST_BEFORE_FRAMES, failed);
	emit_move(code, R1, CONTEXT);
	emit_constant(code, R3, MOST_FRAME_BYTES);
	emit_constant(code, R4, flags);
	emit_call(code, BPF_FUNC_get_stack);
	emit_branch_constant(code, BPF_JSLT, R0, 0, failed);
	emit_grow(code, R0);
	emit_alu_constant(code, BPF_RSH, R0, 3);
	emit_store(code, 1, HEADER, count, R0);
	emit_jump(code, done);
	code_place(code, failed);
	if (failure)
		emit_flag(code, failure);
	code_place(code, done);
}

/* No feature tells Linux 5.16 from 5.15, so this goes by one of 6.0. The search does no harm. */
static bool may_hide_caller(const struct compilation *compilation, const struct site *site)
{
	return site->on_return && compilation->plan->kind == PLAN_KERNEL &&
	       !compilation->features->has_sleepable_uprobes;
}

static void emit_caller(struct code *code, const struct compilation *compilation,
			const struct site *site)
{
	struct label unknown = code_label(code);

	if (may_hide_caller(compilation, site))
		emit_kretprobe_caller(code, compilation->plan->arch, unknown);
	else
		emit_formula(code, compilation, site, site->caller, unknown);
	emit_store(code, sizeof(uint64_t), HEADER, IN_HEADER(caller), R0);
	emit_flag(code, STACK_HAS_CALLER);
	code_place(code, unknown);
}

/* A system call's tracepoint stands for the program's instruction, which has no kernel frames. */
static bool has_kernel_frames(const struct plan *plan, const struct site *site)
{
	return plan->kind == PLAN_KERNEL || plan->kind == PLAN_TIMER ||
	       (plan->kind == PLAN_TRACEPOINT && strcmp(site->system, "syscalls") != 0);
}

/* After the frames. A sample in user mode has none of the kernel's, which leaves room. */
static void emit_interrupted_caller(struct code *code, const struct arch *arch, bool has_user)
{
	if (arch->stacks_hold_link || (caller_is_on_stack(arch) && !has_user))
		return;

	struct label unknown = code_label(code);
	if (caller_is_on_stack(arch))
		emit_called_function(code, arch, unknown);
	else
		emit_load(code, sizeof(uint64_t), R0, CONTEXT,
			  (int)arch_register_offset(arch, arch->link_register));
	emit_store(code, sizeof(uint64_t), HEADER, IN_HEADER(caller), R0);
	emit_flag(code, STACK_HAS_CALLER);
	if (caller_is_on_stack(arch)) {
		emit_record_end(code, R2, MOST_BEFORE_FRAMES, unknown);
		emit_store(code, sizeof(uint64_t), R2, 0, R9);
		emit_store_constant(code, 1, HEADER, IN_HEADER(restored_frames), 1);
		emit_constant(code, R0, sizeof(uint64_t));
		emit_grow(code, R0);
	}
	code_place(code, unknown);
}

void emit_stack(struct code *code, const struct engine *engine,
		const struct compilation *compilation, const struct site *site,
		enum stack_kind kind)
{
	bool in_kernel = compilation->plan->kind != PLAN_PROGRAM;
	bool has_user = (kind & STACK_USER) && site->role != SITE_CALL_BEGIN;

	if (!kind)
		return;

	struct label done = code_label(code);
	code_comment(code, "take the stack");
	emit_record_end(code, HEADER, MOST_BEFORE_STACK, done);
	for (int offset = 0; offset < FRAMES; offset += sizeof(uint64_t))
		emit_store_constant(code, sizeof(uint64_t), HEADER, offset, 0);
	emit_constant(code, R0, FRAMES);
	emit_grow(code, R0);
	if ((site->caller || may_hide_caller(compilation, site)) &&
	    (in_kernel ? kind & STACK_KERNEL : has_user))
		emit_caller(code, compilation, site);
	if (has_user) {
		emit_local_pid(code, engine);
		emit_store(code, sizeof(uint32_t), HEADER, IN_HEADER(pid), R0);
	}
	if ((kind & STACK_KERNEL) && has_kernel_frames(compilation->plan, site))
		emit_get_stack(code, 0, IN_HEADER(kernel_frames), STACK_LACKS_KERNEL);
	if (in_kernel && has_user)
		emit_get_stack(code, BPF_F_USER_STACK, IN_HEADER(user_frames), STACK_LACKS_USER);
	if (compilation->plan->kind == PLAN_TIMER)
		emit_interrupted_caller(code, compilation->plan->arch, has_user);
	code_place(code, done);
}

static void emit_register(struct code *code, const struct arch *arch, enum bpf_register to,
			  int number)
{
	emit_load(code, sizeof(uint64_t), to, CONTEXT, (int)arch_register_offset(arch, number));
}

/* Adds the address in R1. */
static void emit_add_frame(struct code *code)
{
	emit_move(code, R2, DEPTH);
	emit_alu_constant(code, BPF_LSH, R2, 3);
	emit_alu(code, BPF_ADD, R2, HEADER);
	emit_store(code, sizeof(uint64_t), R2, FRAMES, R1);
	emit_alu_constant(code, BPF_ADD, DEPTH, 1);
	emit_store(code, 1, HEADER, IN_HEADER(user_frames), DEPTH);
}

/*
 * A uretprobe's trampoline begins a page. This makes the scratch's `work` negative if R1 does,
 * without a branch, which would double the paths for the verifier.
 */
static void emit_note_trampoline(struct code *code)
{
	emit_alu_constant(code, BPF_AND, R1, getpagesize() - 1);
	emit_alu_constant(code, BPF_SUB, R1, 1);
	EMIT_GET(code, R2, work[0]);
	emit_alu(code, BPF_OR, R2, R1);
	EMIT_SET(code, work[0], R2);
}

/* Reads the frame at R3, and leaves the next one's address there. */
static void emit_read_frame(struct code *code, const struct arch *arch, struct label fault)
{
	emit_store(code, sizeof(uint64_t), R10, FRAME_ADDRESS, R3);
	emit_address(code, R1, R10, FRAME_RECORD);
	emit_constant(code, R2, arch->saved_return_offset + arch->word_size);
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_branch_constant(code, BPF_JNE, R0, 0, fault);
	emit_load(code, arch->word_size, R3, R10, FRAME_RECORD);
}

/* A read that faults is slow, so the 0 that ends most chains is not tried. */
static void emit_follow_frames(struct code *code, const struct arch *arch)
{
	struct label again = code_label(code), end = code_label(code);

	emit_constant(code, DEPTH, 0);
	emit_register(code, arch, R1, arch_any_register(arch, arch->program_counter));
	emit_add_frame(code);
	emit_register(code, arch, R3, arch->frame_pointer);
	if (arch->stacks_hold_link) {
		emit_register(code, arch, R1, arch->link_register);
		emit_add_frame(code);
		emit_read_frame(code, arch, end);
	}
	code_place(code, again);
	emit_branch_constant(code, BPF_JLT, R3, getpagesize(), end);
	emit_read_frame(code, arch, end);
	emit_load(code, arch->word_size, R1, R10, FRAME_RECORD + arch->saved_return_offset);
	emit_branch_constant(code, BPF_JEQ, R1, 0, end);
	emit_add_frame(code);
	emit_note_trampoline(code);
	emit_load(code, sizeof(uint64_t), R1, R10, FRAME_ADDRESS);
	emit_branch(code, BPF_JEQ, R3, R1, end);
	emit_branch_constant(code, BPF_JLT, DEPTH, MOST_FRAMES, again);
	code_place(code, end);
}

void emit_stack_walk(struct code *code, const struct plan *plan, enum stack_kind kind)
{
	if (plan->kind != PLAN_PROGRAM || !(kind & STACK_USER))
		return;

	struct label follow = code_label(code), done = code_label(code);
	code_comment(code, "follow the frame pointers");
	emit_record_end(code, HEADER, MOST_BEFORE_STACK + FRAMES, done);
	emit_alu_constant(code, BPF_SUB, HEADER, FRAMES);
	EMIT_SET_CONSTANT(code, work[0], 0);
	emit_load(code, sizeof(uint64_t), R1, HEADER, IN_HEADER(caller));
	emit_branch_constant(code, BPF_JEQ, R1, 0, follow);
	emit_note_trampoline(code);
	code_place(code, follow);
	emit_follow_frames(code, plan->arch);
	emit_load(code, 1, R0, HEADER, IN_HEADER(user_frames));
	emit_alu_constant(code, BPF_LSH, R0, 3);
	emit_grow(code, R0);

	code_comment(code, "ask the kernel for what a uretprobe has replaced");
	EMIT_GET(code, R0, work[0]);
	emit_branch_constant(code, BPF_JSGE, R0, 0, done);
	emit_get_stack(code, BPF_F_USER_STACK, IN_HEADER(restored_frames), 0);
	code_place(code, done);
}
