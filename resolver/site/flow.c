#include "resolver/site/flow.h"

#define LARGEST_FUNCTION (2 << 20)

static int compare_spans(const void *first, const void *second)
{
	const struct span *a = first;
	const struct span *b = second;

	return (a->start > b->start) - (a->start < b->start);
}

static bool decode_span(struct image *image, struct span span, GArray *steps)
{
	size_t size = span.end - span.start;
	g_autofree uint8_t *bytes = g_malloc(size);
	struct instruction step;

	if (!image->ops->read_code(image, span.start, size, bytes))
		return false;
	for (struct code code = {bytes, size, span.start}; code.size;
	     code = code_after(code, step.size)) {
		if (!image->arch->code->decode(code, &step))
			return false;
		/* In a module's file, a jump to another section has no distance yet. */
		if (image->is_module && step.target - step.address <= step.size)
			step.target = 0;
		g_array_append_val(steps, step);
	}
	return true;
}

int flow_find(const struct flow *flow, uint64_t address)
{
	for (int low = 0, high = flow->count; low < high;) {
		int middle = (low + high) / 2;

		if (flow->steps[middle].address == address)
			return middle;
		if (flow->steps[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

static bool runs_on(const struct instruction *step)
{
	return step->transfer == TRANSFER_NONE || step->transfer == TRANSFER_CALL ||
	       step->transfer == TRANSFER_BRANCH || step->transfer == TRANSFER_RETURN_IF;
}

int flow_next(const struct flow *flow, int step)
{
	const struct instruction *at = &flow->steps[step];

	if (step + 1 < flow->count && runs_on(at) && at[1].address == at->address + at->size)
		return step + 1;
	return -1;
}

bool flow_only_follows(const struct flow *flow, int step)
{
	return step != flow->entry &&
	       flow->first_source[step + 1] - flow->first_source[step] == 1 &&
	       flow->sources[flow->first_source[step]] == step - 1;
}

bool flow_leaves(const struct flow *flow, int step)
{
	enum transfer transfer = flow->steps[step].transfer;

	return (transfer == TRANSFER_JUMP || transfer == TRANSFER_BRANCH) && flow->jumps[step] < 0;
}

/* Alignment after a jump never runs, so it is no way into what follows it. */
static void find_orphans(struct flow *flow, bool *is_dead)
{
	g_autofree bool *is_target = g_new0(bool, flow->count);

	for (int i = 0; i < flow->count; i++) {
		const struct instruction *step = &flow->steps[i];
		bool jumps = step->transfer == TRANSFER_JUMP || step->transfer == TRANSFER_BRANCH;

		flow->jumps[i] = jumps ? flow_find(flow, step->target) : -1;
		if (flow->jumps[i] >= 0)
			is_target[flow->jumps[i]] = true;
	}
	for (int i = 0; i < flow->count; i++) {
		bool follows = i > 0 && !is_dead[i - 1] && flow_next(flow, i - 1) == i;

		if (i == flow->entry || is_target[i] || follows)
			continue;
		is_dead[i] = flow->steps[i].is_padding;
		flow->is_orphan[i] = !is_dead[i];
	}
}

/* With `sources` not yet made, it counts; then it fills each step's share from the back. */
static void add_way(struct flow *flow, int from, int to)
{
	if (to >= 0 && flow->sources)
		flow->sources[--flow->first_source[to]] = from;
	else if (to >= 0)
		flow->first_source[to]++;
}

static void add_ways(struct flow *flow, const bool *is_dead)
{
	for (int i = 0; i < flow->count; i++) {
		if (!is_dead[i])
			add_way(flow, i, flow_next(flow, i));
		add_way(flow, i, flow->jumps[i]);
		if (flow->steps[i].transfer == TRANSFER_INDIRECT_JUMP)
			add_way(flow, i, flow->count);
		if (flow->is_orphan[i])
			add_way(flow, flow->count, i);
	}
}

static void connect(struct flow *flow)
{
	g_autofree bool *is_dead = g_new0(bool, flow->count);

	flow->jumps = g_new(int, flow->count);
	flow->is_orphan = g_new0(bool, flow->count);
	flow->first_source = g_new0(int, flow->count + 2);
	find_orphans(flow, is_dead);
	add_ways(flow, is_dead);
	for (int i = 0; i <= flow->count; i++)
		flow->first_source[i + 1] += flow->first_source[i];
	flow->sources = g_new(int, flow->first_source[flow->count + 1] + 1);
	add_ways(flow, is_dead);
}

struct flow *flow_new(struct image *image, GArray *spans, uint64_t entry)
{
	GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct instruction));
	struct flow *flow = g_new0(struct flow, 1);
	uint64_t room = LARGEST_FUNCTION;
	uint64_t done = 0;

	flow->is_whole = true;
	g_array_sort(spans, compare_spans);
	for (size_t i = 0; image->arch && i < spans->len; i++) {
		struct span span = g_array_index(spans, struct span, i);

		if (span.start < done || span.start >= span.end)
			continue;
		if (span.end - span.start > room) {
			span.end = span.start + room;
			flow->is_whole = false;
		}
		flow->is_whole &= decode_span(image, span, steps);
		room -= span.end - span.start;
		done = span.end;
	}
	flow->count = (int)steps->len;
	flow->steps = (struct instruction *)g_array_free(steps, FALSE);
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
	g_free(flow->steps);
	g_free(flow->first_source);
	g_free(flow->sources);
	g_free(flow->jumps);
	g_free(flow->is_orphan);
	g_free(flow);
}
