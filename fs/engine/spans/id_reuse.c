#include "fs/engine/spans/id_reuse.h"

#include "fs/engine/bpf/load.h"
#include "fs/engine/bpf/map.h"
#include "fs/engine/scope/task_ids.h"
#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>

#define NEW_TASK "task_newtask"
#define MOST_IDS (4 * 1024 * 1024) /* PID_MAX_LIMIT */

struct id_reuse {
	struct map *uses; /* a byte for each id; a power of two of them */
	int program;
	int link;
};

/* A start at each new task replaces the old one's, and might come before the count. */
bool id_reuse_suits(const struct plan *plan)
{
	const struct plan *start = plan->start;

	for (unsigned i = 0; start->kind == PLAN_TRACEPOINT && i < start->sites->len; i++)
		if (g_str_equal(((const struct site *)start->sites->pdata[i])->event, NEW_TASK))
			return false;
	return plan->kind != PLAN_PROGRAM || start->kind != PLAN_PROGRAM;
}

/* If pid_max is raised later, ids share counts, which only voids more spans. */
static size_t count_ids(void)
{
	g_autofree char *text = NULL;
	guint64 most = g_file_get_contents("/proc/sys/kernel/pid_max", &text, NULL, NULL)
			       ? g_ascii_strtoull(text, NULL, 10)
			       : 0;

	return most && most < MOST_IDS ? (size_t)1 << g_bit_storage(most - 1) : MOST_IDS;
}

void emit_id_uses(struct code *code, const struct id_reuse *reuse, enum bpf_register id)
{
	emit_move(code, R0, id);
	emit_alu_constant(code, BPF_AND, R0, (int32_t)reuse->uses->size - 1);
	emit_shared(code, R1, reuse->uses, 0);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, 1, R0, R1, 0);
}

/* The tracepoint's first argument is the new task, which has its id to itself. */
static int load_counter(const struct id_reuse *reuse, const struct task_layout *layout,
			GError **error)
{
	owned(code) code = code_new();

	emit_load(code, sizeof(uint64_t), R0, R1, 0);
	emit_host_id_of_task(code, layout);
	emit_id_uses(code, reuse, R0);
	emit_alu_constant(code, BPF_ADD, R0, 1);
	emit_store(code, 1, R1, 0, R0);
	emit_return(code, 0);
	return program_load(code, "new threads", BPF_PROG_TYPE_RAW_TRACEPOINT, false, error);
}

struct id_reuse *id_reuse_new(GError **error)
{
	g_autofree struct task_layout *layout = task_layout_find(error);
	owned(id_reuse) reuse = g_new(struct id_reuse, 1);

	*reuse = (struct id_reuse){.program = -1, .link = -1};
	if (!layout || !(reuse->uses = map_new_shared("uses of ids", count_ids(), error)) ||
	    (reuse->program = load_counter(reuse, layout, error)) < 0)
		return NULL;
	reuse->link = bpf_raw_tracepoint_open(NEW_TASK, reuse->program);
	if (reuse->link < 0) {
		refuse_from_kernel(error, errno, "follow new threads");
		return NULL;
	}
	return g_steal_pointer(&reuse);
}

void id_reuse_free(struct id_reuse *reuse)
{
	owned_close(&reuse->link);
	owned_close(&reuse->program);
	g_clear_pointer(&reuse->uses, map_free);
	g_free(reuse);
}

uint64_t id_reuse_missed(const struct id_reuse *reuse)
{
	return program_skips(reuse->program);
}
