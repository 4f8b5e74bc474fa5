/*
 * Debug information gives addresses, but not the order in which they run, and a probe must fire
 * once for each call or each run of a line. So this decodes a function from start to end and links
 * each instruction to those that can run just before it. flow_walk.c searches the result.
 *
 * Jump tables and exception tables are not read. Instead, an instruction that nothing else leads to
 * (an orphan) is taken to be reachable from any of the function's indirect jumps.
 */
#include "resolver/site/code/flow.h"

#include "resolver/site/code/pc_range.h"

#define LARGEST_FUNCTION (2 << 20)

static int compare_ranges(const void *first, const void *second)
{
	const struct pc_range *a = first;
	const struct pc_range *b = second;

	return (a->start > b->start) - (a->start < b->start);
}

static bool decode_range(struct image *image, struct pc_range range, GArray *insns)
{
	size_t size = range.end - range.start;
	g_autofree uint8_t *bytes = g_malloc(size);
	struct instruction insn;

	if (!image->ops->read_code(image, range.start, size, bytes))
		return false;
	for (struct machine_code code = {bytes, size, range.start}; code.size;
	     code = code_after(code, insn.size)) {
		if (!image->arch->code->decode(code, &insn))
			return false;
		/* In a module's file, a jump to another section has no distance yet. */
		if (image->is_module && insn.target - insn.address <= insn.size)
			insn.target = 0;
		g_array_append_val(insns, insn);
	}
	return true;
}

int flow_find(const struct flow *flow, uint64_t address)
{
	for (int low = 0, high = flow->count; low < high;) {
		int middle = (low + high) / 2;

		if (flow->insns[middle].address == address)
			return middle;
		if (flow->insns[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

static bool runs_on(const struct instruction *insn)
{
	return insn->transfer == TRANSFER_NONE || insn->transfer == TRANSFER_CALL ||
	       insn->transfer == TRANSFER_BRANCH || insn->transfer == TRANSFER_RETURN_IF;
}

int flow_next(const struct flow *flow, int insn)
{
	const struct instruction *at = &flow->insns[insn];

	if (insn + 1 < flow->count && runs_on(at) && at[1].address == at->address + at->size)
		return insn + 1;
	return -1;
}

bool flow_only_follows(const struct flow *flow, int insn)
{
	return insn != flow->entry && flow->first_pred[insn + 1] - flow->first_pred[insn] == 1 &&
	       flow->preds[flow->first_pred[insn]] == insn - 1;
}

GArray *flow_jumps_to(const struct flow *flow, int insn)
{
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(int));

	for (int i = flow->first_pred[insn]; i < flow->first_pred[insn + 1]; i++)
		if (flow->preds[i] < flow->count && flow->jumps[flow->preds[i]] == insn)
			g_array_append_val(edges, flow->preds[i]);
	return edges;
}

bool flow_leaves(const struct flow *flow, int insn)
{
	enum transfer transfer = flow->insns[insn].transfer;

	return (transfer == TRANSFER_JUMP || transfer == TRANSFER_BRANCH) && flow->jumps[insn] < 0;
}

bool flow_may_exit(const struct flow *flow, int insn)
{
	enum transfer transfer = flow->insns[insn].transfer;

	return transfer == TRANSFER_RETURN || transfer == TRANSFER_RETURN_IF ||
	       transfer == TRANSFER_INDIRECT_JUMP || flow_leaves(flow, insn);
}

/* Padding after a jump never runs, so it is no predecessor of what follows it. */
static void find_orphans(struct flow *flow, bool *is_dead)
{
	g_autofree bool *is_target = g_new0(bool, flow->count);

	for (int i = 0; i < flow->count; i++) {
		const struct instruction *insn = &flow->insns[i];
		bool jumps = insn->transfer == TRANSFER_JUMP || insn->transfer == TRANSFER_BRANCH;

		flow->jumps[i] = jumps ? flow_find(flow, insn->target) : -1;
		if (flow->jumps[i] >= 0)
			is_target[flow->jumps[i]] = true;
	}
	for (int i = 0; i < flow->count; i++) {
		bool follows = i > 0 && !is_dead[i - 1] && flow_next(flow, i - 1) == i;

		if (i == flow->entry || is_target[i] || follows)
			continue;
		is_dead[i] = flow->insns[i].is_padding;
		flow->is_orphan[i] = !is_dead[i];
	}
}

/* Before `preds` is allocated this counts the edges; afterwards it stores them, last first. */
static void add_edge(struct flow *flow, int from, int to)
{
	if (to >= 0 && flow->preds)
		flow->preds[--flow->first_pred[to]] = from;
	else if (to >= 0)
		flow->first_pred[to]++;
}

static void add_edges(struct flow *flow, const bool *is_dead)
{
	for (int i = 0; i < flow->count; i++) {
		if (!is_dead[i])
			add_edge(flow, i, flow_next(flow, i));
		add_edge(flow, i, flow->jumps[i]);
		if (flow->insns[i].transfer == TRANSFER_INDIRECT_JUMP)
			add_edge(flow, i, flow->count);
		if (flow->is_orphan[i])
			add_edge(flow, flow->count, i);
	}
}

static void connect(struct flow *flow)
{
	g_autofree bool *is_dead = g_new0(bool, flow->count);

	flow->jumps = g_new(int, flow->count);
	flow->is_orphan = g_new0(bool, flow->count);
	flow->first_pred = g_new0(int, flow->count + 2);
	find_orphans(flow, is_dead);
	add_edges(flow, is_dead);
	for (int i = 0; i <= flow->count; i++)
		flow->first_pred[i + 1] += flow->first_pred[i];
	flow->preds = g_new(int, flow->first_pred[flow->count + 1] + 1);
	add_edges(flow, is_dead);
}

struct flow *flow_new(struct image *image, GArray *ranges, uint64_t entry)
{
	GArray *insns = g_array_new(FALSE, FALSE, sizeof(struct instruction));
	struct flow *flow = g_new0(struct flow, 1);
	uint64_t room = LARGEST_FUNCTION;
	uint64_t done = 0;

	flow->is_whole = true;
	g_array_sort(ranges, compare_ranges);
	for (size_t i = 0; image->arch && i < ranges->len; i++) {
		struct pc_range range = g_array_index(ranges, struct pc_range, i);

		if (range.start < done || range.start >= range.end)
			continue;
		if (range.end - range.start > room) {
			range.end = range.start + room;
			flow->is_whole = false;
		}
		flow->is_whole &= decode_range(image, range, insns);
		room -= range.end - range.start;
		done = range.end;
	}
	flow->count = (int)insns->len;
	flow->insns = (struct instruction *)g_array_free(insns, FALSE);
	flow->entry = flow_find(flow, entry);
	if (flow->entry < 0) {
		flow_free(flow);
		return NULL;
	}
	connect(flow);
	return flow;
}

void flow_free(struct flow *flow)
{
	g_free(flow->insns);
	g_free(flow->first_pred);
	g_free(flow->preds);
	g_free(flow->jumps);
	g_free(flow->is_orphan);
	g_free(flow);
}
