#include "fs/engine/attach/dispatch.h"

#include "fs/engine/attach/uretprobe_address.h"

struct branch {
	const struct kernel_probe *probe;
	struct label label;
};

static int by_address(const void *first, const void *second)
{
	uint64_t one = ((const struct branch *)first)->probe->first;
	uint64_t other = ((const struct branch *)second)->probe->first;

	return (one > other) - (one < other);
}

/* A binary search for R1. */
static void emit_search(struct code *code, const struct branch *branches, unsigned count,
			struct label unknown)
{
	if (count == 1) {
		const struct kernel_probe *probe = branches->probe;

		emit_constant(code, R2, probe->first);
		emit_alu(code, BPF_SUB, R1, R2);
		emit_branch_constant(code, BPF_JGT, R1, (int32_t)(probe->last - probe->first),
				     unknown);
		emit_jump(code, branches->label);
		return;
	}

	unsigned half = count / 2;
	struct label upper = code_label(code);

	emit_constant(code, R2, branches[half].probe->first);
	emit_branch(code, BPF_JGE, R1, R2, upper);
	emit_search(code, branches, half, unknown);
	code_place(code, upper);
	emit_search(code, branches + half, count - half, unknown);
}

/* By the address in R0. */
static void emit_find_probe(struct code *code, const struct plan *plan, const GPtrArray *probes,
			    const struct label *labels, struct label unknown)
{
	g_autofree struct branch *branches = g_new(struct branch, probes->len);

	for (unsigned i = 0; i < probes->len; i++)
		branches[i] = (struct branch){probes->pdata[i], labels[i]};
	qsort(branches, probes->len, sizeof(*branches), by_address);

	code_comment(code, "which of %u probes was hit", probes->len);
	emit_move(code, R1, R0);
	if (plan->kind == PLAN_PROGRAM)
		emit_alu_constant(code, BPF_AND, R1, getpagesize() - 1);
	emit_search(code, branches, probes->len, unknown);
}

/* R0 = the address at which a probe was hit, or that of a return probe's function. */
static void emit_hit_address(struct code *code, const struct dynamic_events *dynamic_events,
			     const struct kernel_event *event)
{
	const struct arch *arch = dynamic_events->plan->arch;
	int counter = arch_any_register(arch, arch->program_counter);

	if (event->kind != EVENT_RETURNS) {
		emit_load(code, sizeof(uint64_t), R0, CONTEXT,
			  (int)arch_register_offset(arch, counter));
	} else if (dynamic_events->plan->kind == PLAN_PROGRAM) {
		emit_uretprobe_address(code, dynamic_events->engine);
	} else {
		emit_move(code, R1, CONTEXT);
		emit_call(code, BPF_FUNC_get_func_ip);
	}
}

void emit_dispatch(struct code *code, const struct dynamic_events *dynamic_events,
		   const struct kernel_event *event, const struct label *labels,
		   struct label unknown)
{
	const struct plan *plan = dynamic_events->plan;
	bool is_shared = event->defined->len > 1;
	bool needs_address = false;

	for (unsigned i = 0; i < event->probes->len; i++)
		needs_address |= probe_needs_address(plan, event->probes->pdata[i]);

	if (is_shared || needs_address)
		emit_hit_address(code, dynamic_events, event);
	if (needs_address)
		EMIT_SET(code, address, R0);

	if (is_shared)
		emit_find_probe(code, plan, event->probes, labels, unknown);
	else
		emit_jump(code, labels[0]);
}
