/*
 * longjmp or an exception can leave the outermost call without any hit, so the map's word that it
 * is open is checked at each beginning. It is over if the new call's frame is further out; or,
 * where a call pushes its return address, if that has been overwritten.
 */
#include "fs/engine/calls/graph.h"

#include "fs/engine/calls/internal.h"
#include "fs/engine/compile/value/formula_code.h"
#include "fs/engine/compile/value/memory_code.h"
#include "fs/engine/scope/interrupts.h"
#include "fs/engine/scope/own.h"

#define OPEN R8 /* the map's struct open_graph */

#define IN_OPEN(member) ((int)offsetof(struct open_graph, member))
#define ON_STACK(member) (IN_OPEN(member) - (int)sizeof(struct open_graph))
#define WORD sizeof(uint64_t)

static const struct plan *plan_of(const struct calls *calls)
{
	return calls->compilation->plan;
}

/* An interrupt's calls are not those of the task that it lands on. */
static void emit_thread(struct code *code, const struct calls *calls, const struct site *site,
			struct label fault)
{
	if (site->thread) {
		emit_formula(code, calls->compilation, site, site->thread, fault);
	} else if (plan_of(calls)->kind == PLAN_KERNEL) {
		emit_kind_of_interrupt(code, own_interrupts(calls->table->engine->own));
		emit_move(code, R9, R0);
		emit_call(code, BPF_FUNC_get_current_task);
		emit_alu(code, BPF_ADD, R0, R9);
	} else {
		EMIT_GET(code, R0, header.tid);
	}
	EMIT_SET(code, graph.thread.id, R0);
	EMIT_GET(code, R0, header.pid);
	EMIT_SET(code, graph.thread.process, R0);
	emit_shared(code, R1, calls->memory, offsetof(struct calls_memory, arming));
	emit_load(code, sizeof(uint32_t), R0, R1, 0);
	EMIT_SET(code, graph.thread.arming, R0);
	emit_branch_constant(code, BPF_JEQ, R0, 0, fault);
}

static void emit_on_map(struct code *code, const struct calls *calls, enum bpf_func_id call)
{
	emit_map(code, R1, calls->graphs);
	emit_address(code, R2, SCRATCH, IN_SCRATCH(graph.thread));
	emit_call(code, call);
}

static void emit_find_open(struct code *code, const struct calls *calls, struct label absent)
{
	emit_on_map(code, calls, BPF_FUNC_map_lookup_elem);
	emit_branch_constant(code, BPF_JEQ, R0, 0, absent);
	emit_move(code, OPEN, R0);
}

/* A thread that exited within the call leaves its task to another. execve gives one a new id. */
static void emit_unless_same_thread(struct code *code, struct label other)
{
	struct label same = code_label(code);

	EMIT_GET(code, R0, header.tid);
	emit_load(code, WORD, R1, OPEN, IN_OPEN(tid));
	emit_branch(code, BPF_JEQ, R0, R1, same);
	EMIT_GET(code, R1, header.pid);
	emit_branch(code, BPF_JNE, R0, R1, other);
	code_place(code, same);
}

static bool pushes_return_address(const struct plan *plan, const struct site *site)
{
	return plan->kind == PLAN_PROGRAM && plan->arch->link_register == NO_REGISTER &&
	       !site->thread;
}

/* A uretprobe puts the address of its trampoline there, which starts a page. */
static void emit_if_overwritten(struct code *code, const struct arch *arch, struct label over)
{
	struct label intact = code_label(code);

	emit_load(code, WORD, R9, OPEN, IN_OPEN(return_address));
	emit_branch_constant(code, BPF_JEQ, R9, 0, intact);
	emit_store_constant(code, WORD, R10, -(int)WORD, 0);
	emit_address(code, R1, R10, -(int)WORD);
	emit_constant(code, R2, arch->word_size);
	emit_load(code, WORD, R3, OPEN, IN_OPEN(frame));
	emit_alu(code, BPF_SUB, R3, R2);
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_branch_constant(code, BPF_JNE, R0, 0, intact);
	emit_load(code, WORD, R0, R10, -(int)WORD);
	emit_branch(code, BPF_JEQ, R0, R9, intact);
	emit_branch_constant(code, BPF_JEQ, R0, 0, over);
	emit_branch_constant(code, BPF_JSET, R0, SMALLEST_PAGE - 1, over);
	code_place(code, intact);
}

/* A callee may have the same frame, after a tail call. In the kernel it may be on another stack. */
static void emit_unless_within(struct code *code, const struct calls *calls,
			       const struct site *site, struct label outside)
{
	const struct plan *plan = plan_of(calls);
	struct label over = code_label(code), within = code_label(code);

	emit_find_open(code, calls, outside);
	if (plan->kind == PLAN_KERNEL)
		emit_unless_same_thread(code, over);
	if (pushes_return_address(plan, site))
		emit_if_overwritten(code, plan->arch, over);
	EMIT_GET(code, R0, graph.frame);
	emit_load(code, WORD, R1, OPEN, IN_OPEN(frame));
	if (site->graph == GRAPH_ROOT)
		emit_branch(code, BPF_JSGE, R0, R1, outside);
	else if (plan->kind == PLAN_PROGRAM)
		emit_branch(code, BPF_JSGT, R0, R1, outside);
	emit_jump(code, within);
	code_place(code, over);
	emit_on_map(code, calls, BPF_FUNC_map_delete_elem);
	emit_jump(code, outside);
	code_place(code, within);
}

/* Leaves the return address in R9, or 0. */
static void emit_caller(struct code *code, const struct calls *calls, const struct site *site)
{
	const struct arch *arch = plan_of(calls)->arch;
	struct label done = code_label(code);

	emit_constant(code, R9, 0);
	EMIT_SET_CONSTANT(code, graph.caller, 0);
	if (site->caller) {
		emit_formula(code, calls->compilation, site, site->caller, done);
		emit_move(code, R9, R0);
		if (plan_of(calls)->kind == PLAN_PROGRAM) {
			int counter = arch_any_register(arch, arch->program_counter);

			emit_load(code, WORD, R1, CONTEXT,
				  (int)arch_register_offset(arch, counter));
			emit_alu(code, BPF_SUB, R0, R1);
			emit_constant(code, R1, site->address);
			emit_alu(code, BPF_ADD, R0, R1);
		}
		EMIT_SET(code, graph.caller, R0);
	}
	code_place(code, done);
}

/* If the map takes nothing, the end says so by finding nothing. */
static void emit_open(struct code *code, const struct calls *calls, const struct site *site)
{
	emit_caller(code, calls, site);
	EMIT_GET(code, R0, header.time);
	EMIT_SET(code, graph.begun, R0);
	EMIT_SET_CONSTANT(code, graph.calls, 1);
	if (site->role == SITE_CALL_WHOLE)
		return;
	emit_store(code, WORD, R10, ON_STACK(begun), R0);
	emit_store_constant(code, WORD, R10, ON_STACK(calls), 1);
	EMIT_GET(code, R0, graph.frame);
	emit_store(code, WORD, R10, ON_STACK(frame), R0);
	emit_store(code, WORD, R10, ON_STACK(return_address), R9);
	EMIT_GET(code, R0, header.tid);
	emit_store(code, WORD, R10, ON_STACK(tid), R0);
	emit_address(code, R3, R10, ON_STACK(begun));
	emit_constant(code, R4, BPF_ANY);
	emit_on_map(code, calls, BPF_FUNC_map_update_elem);
}

/* The overhead guard must not take the function itself out for the calls past the limit. */
static void emit_join(struct code *code, const struct calls *calls, const struct site *site,
		      struct label idle)
{
	if (site->graph == GRAPH_ROOT)
		EMIT_SET_CONSTANT(code, use, HIT_OF_CALL);
	emit_load(code, WORD, R0, OPEN, IN_OPEN(begun));
	EMIT_SET(code, graph.begun, R0);
	emit_load(code, WORD, R0, OPEN, IN_OPEN(calls));
	emit_alu_constant(code, BPF_ADD, R0, 1);
	emit_store(code, WORD, OPEN, IN_OPEN(calls), R0);
	EMIT_SET(code, graph.calls, R0);
	emit_branch_constant(code, BPF_JGT, R0, MOST_GRAPH_CALLS, idle);
	emit_caller(code, calls, site);
}

void emit_graph_admit(struct code *code, const struct calls *calls, unsigned index,
		      struct label idle)
{
	const struct site *site = plan_of(calls)->sites->pdata[index];

	if (!site->graph || (site->role != SITE_CALL_BEGIN && site->role != SITE_CALL_WHOLE))
		return;

	struct label outermost = site->graph == GRAPH_ROOT ? code_label(code) : idle;
	struct label done = code_label(code);

	code_comment(code, "look for the thread's outermost call");
	emit_thread(code, calls, site, idle);
	emit_formula(code, calls->compilation, site, site->frame, idle);
	EMIT_SET(code, graph.frame, R0);
	emit_unless_within(code, calls, site, outermost);
	emit_join(code, calls, site, idle);
	if (site->graph == GRAPH_ROOT) {
		emit_jump(code, done);
		code_place(code, outermost);
		code_comment(code, "this is one");
		emit_open(code, calls, site);
	}
	code_place(code, done);
}

/* Within an outermost call it is the end of one past the limit, which its tree owns up to. */
static void emit_lone_end(struct code *code, const struct calls *calls, const struct site *site,
			  struct label done)
{
	struct label unpaired = code_label(code);

	emit_thread(code, calls, site, done);
	emit_find_open(code, calls, unpaired);
	emit_jump(code, done);
	code_place(code, unpaired);
	emit_shared(code, R1, calls->memory, offsetof(struct calls_memory, unpaired));
	emit_constant(code, R2, 1);
	emit_atomic_add(code, WORD, R1, 0, R2);
	emit_jump(code, done);
}

static void emit_end_mark(struct code *code, const struct calls *calls, const struct site *site)
{
	struct label done = code_label(code);

	code_comment(code, "say whose call has ended");
	EMIT_SET_CONSTANT(code, graph.thread.id, 0);
	EMIT_SET_CONSTANT(code, graph.begun, 0);
	EMIT_SET_CONSTANT(code, graph.calls, 0);
	emit_thread(code, calls, site, done);
	if (site->graph == GRAPH_ROOT) {
		emit_find_open(code, calls, done);
		emit_load(code, WORD, R0, OPEN, IN_OPEN(calls));
		EMIT_SET(code, graph.calls, R0);
		emit_load(code, WORD, R0, OPEN, IN_OPEN(begun));
		EMIT_SET(code, graph.begun, R0);
		BEGIN_GET(code, R1, header.time);
		emit_branch(code, BPF_JNE, R0, R1, done);
		emit_on_map(code, calls, BPF_FUNC_map_delete_elem);
	}
	code_place(code, done);
}

void emit_graph_end(struct code *code, const struct calls *calls, unsigned index,
		    struct label unpaired)
{
	const struct site *site = plan_of(calls)->sites->pdata[index];

	if (site->graph == GRAPH_ROOT) {
		struct label lone = code_label(code), paired = code_label(code);

		emit_call_end(code, calls, index, lone);
		emit_jump(code, paired);
		code_place(code, lone);
		emit_lone_end(code, calls, site, unpaired);
		code_place(code, paired);
	} else {
		emit_call_end(code, calls, index, unpaired);
	}
	if (site->graph)
		emit_end_mark(code, calls, site);
}

/* room_for_values has left room for it, but the verifier has to see that. */
void emit_append_mark(struct code *code, const struct plan *plan)
{
	const int32_t size = sizeof(struct graph_mark);

	if (!plan_is_graph(plan))
		return;

	struct label done = code_label(code);

	code_comment(code, "append its place in the tree");
	EMIT_GET(code, R0, size);
	emit_branch_constant(code, BPF_JGT, R0, scratch_record_bytes(code->has_wide_scratch) - size,
			     done);
	emit_address(code, R1, SCRATCH, IN_SCRATCH(header));
	emit_alu(code, BPF_ADD, R1, R0);
	emit_alu_constant(code, BPF_ADD, R0, size);
	EMIT_SET(code, size, R0);
	emit_constant(code, R2, size);
	emit_address(code, R3, SCRATCH, IN_SCRATCH(graph));
	emit_call(code, BPF_FUNC_probe_read_kernel);
	code_place(code, done);
}
