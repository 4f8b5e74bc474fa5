/* The code of calls.h. A hit is shown to the loops, the site's condition and the tail calls. */
#include "fs/engine/calls/calls.h"
#include "fs/engine/calls/internal.h"
#include "fs/engine/calls/table_code.h"
#include "fs/engine/compile/value/formula_code.h"

/* No return address is likely to start a page, but the kernel's trampoline for uretprobes does. */
#define SMALLEST_PAGE 4096

#define IN_MEMORY(member) ((int)offsetof(struct calls_memory, member))
#define SIZE_IN_MEMORY(member) sizeof(((struct calls_memory *)NULL)->member)

/* Both spoil R1, and the second R2. */
#define MEMORY_GET(code, calls, to, member)                                                        \
	emit_memory_get(code, calls, SIZE_IN_MEMORY(member), to, IN_MEMORY(member))
#define MEMORY_ADD(code, calls, member, amount)                                                    \
	emit_memory_add(code, calls, IN_MEMORY(member), amount)

_Static_assert(IN_MEMORY(arming) == 0, "as struct table_access has it");

static void emit_memory_get(struct code *code, const struct calls *calls, unsigned size,
			    enum bpf_register to, int offset)
{
	emit_shared(code, R1, calls->memory, 0);
	emit_load(code, size, to, R1, offset);
}

static void emit_memory_add(struct code *code, const struct calls *calls, int offset,
			    int32_t amount)
{
	emit_shared(code, R1, calls->memory, 0);
	emit_constant(code, R2, amount);
	emit_atomic_add(code, sizeof(uint64_t), R1, offset, R2);
}

static const struct site *site_at(const struct calls *calls, unsigned index)
{
	return calls->compilation->plan->sites->pdata[index];
}

static bool is_in_kernel(const struct calls *calls)
{
	return calls->compilation->plan->kind == PLAN_KERNEL;
}

static struct table_access word_access(const struct calls *calls, const struct site *site)
{
	return (struct table_access){calls->table, calls->memory, site->thread != NULL, 0};
}

static struct table_access record_access(const struct calls *calls, unsigned index)
{
	struct table_access access = word_access(calls, site_at(calls, index));

	access.record_bytes = calls->relations[calls->relations[index].function].begin_bytes;
	return access;
}

static void emit_unless_outcome(struct code *code, unsigned bit, struct label other)
{
	WORK_GET(code, R0, outcome);
	emit_alu_constant(code, BPF_AND, R0, (int32_t)bit);
	emit_branch_constant(code, BPF_JEQ, R0, 0, other);
}

/* Every CPU's idle thread has the id 0, so in the kernel it is the task that tells them apart. */
static void emit_loop_key(struct code *code, const struct calls *calls, const struct site *site)
{
	if (is_in_kernel(calls)) {
		emit_call(code, BPF_FUNC_get_current_task);
		WORK_SET(code, key.frame, R0);
	} else {
		WORK_SET_CONSTANT(code, key.frame, 0);
	}
	EMIT_GET(code, R0, header.tid);
	WORK_SET(code, key.thread, R0);
	WORK_SET_CONSTANT(code, key.function, (int32_t)site->copy);
	WORK_SET_CONSTANT(code, key.process, 0);
	WORK_SET_CONSTANT(code, key.kind, KEY_LOOP);
}

static void emit_loop_branch(struct code *code, const struct calls *calls, struct label idle)
{
	struct table_access access = {calls->table, calls->memory, false, 0};

	code_comment(code, "mark the thread's next arrival at the loop's head as a pass");
	emit_table_put(code, &access);
	emit_unless_outcome(code, PUT_FAILED, idle);
	EMIT_GET(code, R0, header.time);
	emit_alu_constant(code, BPF_ADD, R0, LOOP_DOUBT_NS);
	emit_shared(code, R1, calls->memory, 0);
	emit_store(code, SIZE_IN_MEMORY(doubt_until), R1, IN_MEMORY(doubt_until), R0);
}

/* An arrival that may have been a call is counted as missed. */
static void emit_unmarked_head(struct code *code, const struct calls *calls,
			       const struct site *site, struct label is_call, struct label idle)
{
	MEMORY_GET(code, calls, R0, trusts_loops);
	emit_branch_constant(code, BPF_JEQ, R0, false, idle);
	MEMORY_GET(code, calls, R0, doubt_until);
	EMIT_GET(code, R1, header.time);
	emit_branch(code, BPF_JGE, R1, R0, is_call);
	MEMORY_ADD(code, calls, missed, 1);
	if (site->role == SITE_CALL_BEGIN)
		MEMORY_ADD(code, calls, missed_and_open, 1);
}

/* Goes on only for a call. */
static void emit_loop(struct code *code, const struct calls *calls, const struct site *site,
		      struct label idle)
{
	struct table_access access = {calls->table, calls->memory, false, 0};
	struct label unmarked = code_label(code), is_call = code_label(code);

	emit_loop_key(code, calls, site);
	if (site->role == SITE_LOOP) {
		emit_loop_branch(code, calls, idle);
	} else {
		code_comment(code, "take the mark of the loop's branch");
		emit_table_take(code, &access, unmarked, unmarked);
		emit_jump(code, idle);
		code_place(code, unmarked);
		if (site->role != SITE_LOOP_EXIT)
			emit_unmarked_head(code, calls, site, is_call, idle);
	}
	emit_jump(code, idle);
	code_place(code, is_call);
}

/* In the kernel, a frame's address tells the thread, whose id changes during execve. */
static void emit_frame_key(struct code *code, const struct calls *calls, unsigned index,
			   enum call_key_kind kind, struct label fault)
{
	const struct site *site = site_at(calls, index);

	if (site->thread) {
		emit_formula(code, calls->compilation, site, site->thread, fault);
		emit_move(code, R9, R0);
	} else if (is_in_kernel(calls)) {
		emit_constant(code, R9, 0);
	} else {
		EMIT_GET(code, R9, header.tid);
	}
	emit_formula(code, calls->compilation, site, site->frame, fault);
	WORK_SET(code, key.frame, R0);
	WORK_SET(code, key.thread, R9);
	EMIT_GET(code, R0, function);
	WORK_SET(code, key.function, R0);
	WORK_SET_CONSTANT(code, key.kind, kind);
	if (site->thread) {
		EMIT_GET(code, R0, pid_tgid);
		emit_alu_constant(code, BPF_RSH, R0, 32);
		WORK_SET(code, key.process, R0);
	} else {
		WORK_SET_CONSTANT(code, key.process, 0);
	}
}

/*
 * A frame that is open already is that of a loop at the entry, on its next pass. On `call` it is
 * the beginning that counts a call for which there is no room.
 */
static void emit_open_frame(struct code *code, const struct calls *calls, unsigned index,
			    struct label idle)
{
	const struct site *site = site_at(calls, index);
	struct table_access access = word_access(calls, site);
	struct label kept = code_label(code);

	code_comment(code, "keep the frame, for a return in a tail-called function");
	emit_formula(code, calls->compilation, site, site->return_address, idle);
	emit_move(code, R8, R0);
	emit_frame_key(code, calls, index, KEY_TAIL, idle);
	emit_store(code, sizeof(uint64_t), SCRATCH, IN_WORK(chunk.bytes), R8);
	emit_table_put(code, &access);
	if (!record_access(calls, index).record_bytes) {
		emit_unless_outcome(code, PUT_FAILED, kept);
		MEMORY_ADD(code, calls, missed, 1);
	}
	code_place(code, kept);
	WORK_GET(code, R0, outcome);
	emit_branch_constant(code, BPF_JSET, R0, PUT_REPLACED, idle);
}

/* An exception leaves a frame open, and a direct call of the callee may be the next to use it. */
static void emit_close_frame(struct code *code, const struct calls *calls, unsigned index,
			     struct label idle)
{
	const struct site *site = site_at(calls, index);
	struct table_access access = word_access(calls, site);
	struct label is_own = code_label(code);
	struct label absent = site->is_in_callee ? idle : is_own;

	code_comment(code, "take the frame that the function entered");
	emit_frame_key(code, calls, index, KEY_TAIL, absent);
	emit_table_take(code, &access, absent, absent);
	if (site->is_in_callee) {
		emit_load(code, sizeof(uint64_t), R9, SCRATCH, IN_WORK(chunk.bytes));
		emit_formula(code, calls->compilation, site, site->return_address, idle);
		emit_branch(code, BPF_JEQ, R0, R9, is_own);
		emit_branch_constant(code, BPF_JSET, R0, SMALLEST_PAGE - 1, idle);
	}
	code_place(code, is_own);
}

/* One that cannot be read rejects nothing. */
static void emit_condition(struct code *code, const struct calls *calls, const struct site *site,
			   struct label idle)
{
	struct label holds = code_label(code);

	code_comment(code, "the site's condition");
	emit_formula(code, calls->compilation, site, site->condition, holds);
	emit_branch_constant(code, BPF_JEQ, R0, 0, idle);
	code_place(code, holds);
}

void emit_admit(struct code *code, const struct calls *calls, unsigned index, struct label idle)
{
	const struct site *site = site_at(calls, index);

	/* Kept out of the later code, which sites of different functions can then share. */
	if (calls->table)
		EMIT_SET_CONSTANT(code, function, (int32_t)calls->relations[index].function);
	if (site->role == SITE_TAIL) {
		emit_open_frame(code, calls, index, idle);
		return;
	}
	if (calls->table && calls->relations[index].is_at_loop && site->role != SITE_CALL_END)
		emit_loop(code, calls, site, idle);
	if (site->condition)
		emit_condition(code, calls, site, idle);
	if (site->return_address)
		emit_close_frame(code, calls, index, idle);
}

/* A frame holds one call at a time: an earlier one was left by longjmp or an exception. */
void emit_call_begin(struct code *code, const struct calls *calls, unsigned index)
{
	struct table_access access = record_access(calls, index);
	struct label was_free = code_label(code), missed = code_label(code),
		     done = code_label(code);

	code_comment(code, "keep the call's beginning");
	emit_frame_key(code, calls, index, KEY_CALL, missed);
	emit_table_put(code, &access);
	emit_unless_outcome(code, PUT_REPLACED, was_free);
	MEMORY_ADD(code, calls, unpaired, 1);
	code_place(code, was_free);
	emit_unless_outcome(code, PUT_FAILED, done);
	code_place(code, missed);
	MEMORY_ADD(code, calls, missed, 1);
	MEMORY_ADD(code, calls, missed_and_open, 1);
	code_place(code, done);
}

/* A missed call has left nothing to know its end by, so any end is taken for that. */
static void emit_count_lone_end(struct code *code, const struct calls *calls, struct label done)
{
	struct label was_missed = code_label(code);

	MEMORY_GET(code, calls, R0, arming);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	MEMORY_GET(code, calls, R0, missed_and_open);
	emit_branch_constant(code, BPF_JSGT, R0, 0, was_missed);
	MEMORY_ADD(code, calls, unpaired, 1);
	emit_jump(code, done);
	code_place(code, was_missed);
	MEMORY_ADD(code, calls, missed_and_open, -1);
	emit_jump(code, done);
}

void emit_call_end(struct code *code, const struct calls *calls, unsigned index,
		   struct label unpaired)
{
	struct table_access access = record_access(calls, index);
	struct label damaged = code_label(code), absent = code_label(code),
		     paired = code_label(code);

	code_comment(code, "take the call's beginning");
	emit_frame_key(code, calls, index, KEY_CALL, absent);
	emit_table_take(code, &access, absent, damaged);
	emit_jump(code, paired);
	code_place(code, damaged);
	MEMORY_ADD(code, calls, unpaired, 1);
	code_place(code, absent);
	if (site_at(calls, index)->graph) /* that keeps only the calls of a tree */
		emit_jump(code, unpaired);
	else
		emit_count_lone_end(code, calls, unpaired);
	code_place(code, paired);
}

/* Both sizes are within these bounds, but the verifier has to see that. */
void emit_append_begin(struct code *code, const struct plan *plan)
{
	bool is_wide = code->has_wide_scratch;
	const int32_t most = scratch_record_bytes(is_wide) - scratch_begin_bytes(is_wide);
	struct label done = code_label(code);

	if (!plan->start && !plan_pairs_calls(plan))
		return;
	code_comment(code, "append the %s", plan->start ? "span's start" : "call's beginning");
	EMIT_GET(code, R0, size);
	EMIT_GET(code, R2, begin_size);
	emit_branch_constant(code, BPF_JEQ, R2, 0, done);
	emit_branch_constant(code, BPF_JGT, R0, most, done);
	emit_branch_constant(code, BPF_JGT, R2, scratch_begin_bytes(is_wide), done);
	emit_address(code, R1, SCRATCH, IN_SCRATCH(header));
	emit_alu(code, BPF_ADD, R1, R0);
	emit_alu(code, BPF_ADD, R0, R2);
	EMIT_SET(code, size, R0);
	emit_address(code, R3, SCRATCH, IN_BEGIN(is_wide, header));
	emit_call(code, BPF_FUNC_probe_read_kernel);
	code_place(code, done);
}
