#include "fs/engine/attach/load_bias.h"

#include "fs/engine/bpf/frame.h"
#include "fs/engine/bpf/load.h"
#include "fs/engine/compile/value/compilation.h"

#define MOST_THREADS 8192

/*
 * A child of fork returns from calls that it never entered, and an earlier process with its id may
 * have left a note. Stacks lie at random, so a note counts only within this distance of its own.
 */
#define STACK_REACH (8 << 20)

struct note {
	uint64_t bias;
	uint64_t stack_pointer;
};

/* Where the two lie on the program's stack. The key is what bpf_get_current_pid_tgid gives. */
#define KEY (-(int)sizeof(uint64_t))
#define NOTE (KEY - (int)sizeof(struct note))

bool probe_needs_address(const struct plan *plan, const struct kernel_probe *probe)
{
	for (unsigned i = 0; plan->kind == PLAN_PROGRAM && i < probe->sites->len; i++)
		if (site_needs_address(
			    plan, plan->sites->pdata[g_array_index(probe->sites, unsigned, i)]))
			return true;
	return false;
}

bool probe_needs_companion(const struct engine *engine, const struct plan *plan,
			   const struct kernel_probe *probe)
{
	return probe->place->on_return && !engine->features.has_uprobe_address &&
	       probe_needs_address(plan, probe);
}

struct map *load_biases_new(GError **error)
{
	struct map_shape shape = {BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t), sizeof(struct note),
				  MOST_THREADS, 0};

	return map_new("biases", shape, error);
}

static void emit_stack_pointer(struct code *code, const struct arch *arch, enum bpf_register to)
{
	emit_load(code, sizeof(uint64_t), to, CONTEXT,
		  (int)arch_register_offset(arch, arch->stack_pointer));
}

/* Sets the first two parameters of a helper for maps. */
static void emit_map_and_key(struct code *code, const struct map *biases)
{
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_store(code, sizeof(uint64_t), R10, KEY, R0);
	emit_map(code, R1, biases);
	emit_address(code, R2, R10, KEY);
}

/* The bias is in R0. */
static void emit_note(struct code *code, const struct plan *plan, const struct map *biases)
{
	emit_store(code, sizeof(uint64_t), R10, NOTE + (int)offsetof(struct note, bias), R0);
	emit_stack_pointer(code, plan->arch, R0);
	emit_store(code, sizeof(uint64_t), R10, NOTE + (int)offsetof(struct note, stack_pointer),
		   R0);
	emit_map_and_key(code, biases);
	emit_address(code, R3, R10, NOTE);
	emit_constant(code, R4, BPF_ANY);
	emit_call(code, BPF_FUNC_map_update_elem);
}

bool companions_load(struct kernel_event *event, const struct plan *plan, const struct map *biases,
		     GError **error)
{
	owned(code) code = code_new();
	g_autofree struct label *labels = g_new(struct label, event->defined->len);
	struct label found = code_label(code);
	struct label end = code_label(code);

	for (unsigned i = 0; i < event->defined->len; i++)
		labels[i] = code_label(code);
	emit_move(code, CONTEXT, R1);
	emit_hit_address(code, plan, event);
	emit_find_probe(code, plan, event->defined, labels, end);
	for (unsigned i = 0; i < event->defined->len; i++) {
		const struct kernel_probe *probe = event->defined->pdata[i];

		code_place(code, labels[i]);
		emit_constant(code, R1, probe->place->address);
		emit_alu(code, BPF_SUB, R0, R1);
		emit_jump(code, found);
	}
	code_place(code, found);
	emit_note(code, plan, biases);
	code_place(code, end);
	emit_return(code, 1);

	event->program = program_load(code, "bias", BPF_PROG_TYPE_KPROBE, false, error);
	return event->program >= 0;
}

void emit_noted_address(struct code *code, const struct plan *plan, const struct map *biases,
			const struct site *place)
{
	struct label unknown = code_label(code);
	struct label end = code_label(code);

	code_comment(code, "where the function is, as noted at its entry");
	emit_map_and_key(code, biases);
	emit_call(code, BPF_FUNC_map_lookup_elem);
	emit_branch_constant(code, BPF_JEQ, R0, 0, unknown);

	emit_load(code, sizeof(uint64_t), R1, R0, offsetof(struct note, stack_pointer));
	emit_stack_pointer(code, plan->arch, R2);
	emit_alu(code, BPF_SUB, R1, R2);
	emit_alu_constant(code, BPF_ADD, R1, STACK_REACH);
	emit_branch_constant(code, BPF_JGT, R1, 2 * STACK_REACH, unknown);

	emit_load(code, sizeof(uint64_t), R0, R0, offsetof(struct note, bias));
	emit_constant(code, R1, place->address);
	emit_alu(code, BPF_ADD, R0, R1);
	emit_jump(code, end);

	code_place(code, unknown);
	emit_constant(code, R0, 0);
	code_place(code, end);
}
