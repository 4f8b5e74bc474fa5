#include "fs/engine/stack/stack_code.h"

#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/scope/task_ids.h"
#include "fs/engine/stack/kretprobe_caller.h"

#include <string.h>

#define HEADER R8 /* the struct stack_header */

#define IN_HEADER(member) ((int)offsetof(struct stack_header, member))
#define FRAMES ((int)sizeof(struct stack_header))

size_t stack_most_bytes(const struct plan *plan, enum stack_kind kind, bool is_beginning)
{
	bool has_kernel = (kind & STACK_KERNEL) && plan->kind != PLAN_PROGRAM;
	bool has_user = (kind & STACK_USER) && !is_beginning;
	size_t frames =
		(size_t)has_kernel * MOST_KERNEL_FRAMES + (size_t)has_user * MOST_USER_FRAMES;

	return kind ? FRAMES + frames * sizeof(uint64_t) : 0;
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

static void emit_kernel_frames(struct code *code)
{
	struct label failed = code_label(code), done = code_label(code);

	emit_move(code, R1, CONTEXT);
	emit_address(code, R2, HEADER, FRAMES);
	emit_constant(code, R3, MOST_KERNEL_FRAMES * sizeof(uint64_t));
	emit_constant(code, R4, 0);
	emit_call(code, BPF_FUNC_get_stack);
	emit_branch_constant(code, BPF_JSLT, R0, 0, failed);
	emit_grow(code, R0);
	emit_alu_constant(code, BPF_RSH, R0, 3);
	emit_store(code, 1, HEADER, IN_HEADER(kernel_frames), R0);
	emit_jump(code, done);
	code_place(code, failed);
	emit_flag(code, STACK_LACKS_KERNEL);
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

/* A timer can interrupt a function that has no frame, whose caller the kernel's walk then skips. */
static void emit_link_register(struct code *code, const struct arch *arch)
{
	if (arch->stacks_hold_link || arch->link_register == NO_REGISTER)
		return;
	emit_load(code, sizeof(uint64_t), R0, CONTEXT,
		  (int)arch_register_offset(arch, arch->link_register));
	emit_store(code, sizeof(uint64_t), HEADER, IN_HEADER(caller), R0);
	emit_flag(code, STACK_HAS_CALLER);
}

/* At the end of the scratch's record. */
static void emit_header(struct code *code, struct label impossible)
{
	EMIT_GET(code, R0, size);
	emit_branch_constant(code, BPF_JGT, R0,
			     (int32_t)sizeof(struct record_header) +
				     scratch_value_bytes(code->has_wide_scratch),
			     impossible);
	emit_address(code, HEADER, SCRATCH, IN_SCRATCH(header));
	emit_alu(code, BPF_ADD, HEADER, R0);
	for (int offset = 0; offset < FRAMES; offset += sizeof(uint64_t))
		emit_store_constant(code, sizeof(uint64_t), HEADER, offset, 0);
	emit_constant(code, R0, FRAMES);
	emit_grow(code, R0);
}

void emit_stack(struct code *code, const struct engine *engine,
		const struct compilation *compilation, const struct site *site,
		enum stack_kind kind)
{
	if (!kind)
		return;

	struct label done = code_label(code);
	code_comment(code, "take the stack");
	emit_header(code, done);
	if ((kind & STACK_USER) && site->role != SITE_CALL_BEGIN) {
		emit_local_pid(code, engine);
		emit_store(code, sizeof(uint32_t), HEADER, IN_HEADER(pid), R0);
	}
	if ((kind & STACK_KERNEL) && has_kernel_frames(compilation->plan, site)) {
		if (compilation->plan->kind == PLAN_TIMER)
			emit_link_register(code, compilation->plan->arch);
		else if (site->caller || may_hide_caller(compilation, site))
			emit_caller(code, compilation, site);
		emit_kernel_frames(code);
	}
	code_place(code, done);
}
