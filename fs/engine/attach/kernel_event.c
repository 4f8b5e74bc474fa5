#include "fs/engine/attach/kernel_event.h"

#include "fs/engine/bpf/frame.h"

struct kernel_probe *kernel_probe_new(const struct site *place)
{
	struct kernel_probe *probe = g_new(struct kernel_probe, 1);

	*probe = (struct kernel_probe){
		.sites = g_array_new(FALSE, FALSE, sizeof(unsigned)),
		.place = place,
		.last = UINT64_MAX,
	};
	return probe;
}

void kernel_probe_free(struct kernel_probe *probe)
{
	g_array_unref(probe->sites);
	g_free(probe->command);
	g_free(probe);
}

struct kernel_event *kernel_event_new(enum kernel_event_kind kind)
{
	struct kernel_event *event = g_new(struct kernel_event, 1);

	*event = (struct kernel_event){
		.kind = kind,
		.defined = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_probe_free),
		.probes = g_ptr_array_new(),
		.program = -1,
	};
	return event;
}

void kernel_event_free(struct kernel_event *event)
{
	owned_close(&event->program);
	g_ptr_array_unref(event->probes);
	g_ptr_array_unref(event->defined);
	g_free(event->name);
	g_free(event);
}

char *site_symbol(const struct site *site)
{
	return site->module ? g_strconcat(site->module, ":", site->symbol, NULL)
			    : g_strdup(site->symbol);
}

void emit_hit_address(struct code *code, const struct plan *plan, const struct kernel_event *event)
{
	const struct arch *arch = plan->arch;

	if (event->kind == EVENT_RETURNS) {
		emit_move(code, R1, CONTEXT);
		emit_call(code, BPF_FUNC_get_func_ip);
		return;
	}
	emit_load(code, sizeof(uint64_t), R0, CONTEXT,
		  (int)arch_register_offset(arch, arch_any_register(arch, arch->program_counter)));
}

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

void emit_find_probe(struct code *code, const struct plan *plan, const GPtrArray *probes,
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
