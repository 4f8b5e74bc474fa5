#include "resolver/site/flow.h"

#include <string.h>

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

/* The steps that a search has reached, in order; those from `done` on are still to be looked at. */
struct walk {
	bool *seen;
	int *steps;
	int done, count;
};

static struct walk walk_new(const struct flow *flow)
{
	return (struct walk){g_new0(bool, flow->count + 1), g_new(int, flow->count + 1), 0, 0};
}

static void walk_clear(struct walk *walk)
{
	g_free(walk->seen);
	g_free(walk->steps);
}

static void walk_restart(struct walk *walk)
{
	while (walk->count)
		walk->seen[walk->steps[--walk->count]] = false;
	walk->done = 0;
}

static void walk_add(struct walk *walk, int step)
{
	if (step >= 0 && !walk->seen[step]) {
		walk->seen[step] = true;
		walk->steps[walk->count++] = step;
	}
}

static void walk_add_sources(struct walk *walk, const struct flow *flow, int step)
{
	for (int i = flow->first_source[step]; i < flow->first_source[step + 1]; i++)
		walk_add(walk, flow->sources[i]);
}

/* Whether a run can get to the site without having passed another. */
static bool can_be_first(const struct flow *flow, const uint8_t *marks, int site, bool by_unwinding,
			 struct walk *walk)
{
	if (site == flow->entry || (marks[site] & MARK_NEW_BEFORE))
		return true;
	walk_restart(walk);
	walk_add_sources(walk, flow, site);
	/* Which indirect jump leads where is a guess, so no loop is believed that needs one. */
	for (bool is_guess = false; walk->done < walk->count;) {
		if (walk->steps[walk->done] == flow->count && walk->done + 1 < walk->count) {
			walk->steps[walk->done] = walk->steps[walk->count - 1];
			walk->steps[walk->count - 1] = flow->count;
		}

		int step = walk->steps[walk->done++];
		uint8_t mark = step < flow->count ? marks[step] : 0;

		is_guess |= step == flow->count;
		if ((step == site && !is_guess) || (mark & MARK_NEW_AFTER))
			return true;
		if (mark & MARK_SITE)
			continue;
		if (mark || step == flow->entry || (step == flow->count && by_unwinding))
			return true;
		walk_add_sources(walk, flow, step);
	}
	return false;
}

/* Whether a run can end after the site without passing another. */
static bool can_be_last(const struct flow *flow, const uint8_t *marks, int site, struct walk *walk)
{
	bool meets_another = false;

	walk_restart(walk);
	walk_add(walk, site);
	while (walk->done < walk->count) {
		int step = walk->steps[walk->done++];
		int next = flow_next(flow, step);
		int jump = flow->jumps[step];

		if (step != site && (marks[step] & MARK_NEW_BEFORE))
			return true;
		if (step != site && (marks[step] & MARK_SITE)) {
			meets_another = true;
			continue;
		}
		if ((marks[step] & MARK_NEW_AFTER) || next == site || jump == site ||
		    (next < 0 && jump < 0) || flow_leaves(flow, step) ||
		    flow->steps[step].transfer == TRANSFER_RETURN_IF)
			return true;
		walk_add(walk, next);
		walk_add(walk, jump);
	}
	return !meets_another; /* it leads into a loop that never ends */
}

static bool keep_first_sites(const struct flow *flow, uint8_t *marks, bool by_unwinding,
			     struct walk *walk)
{
	bool any = false;

	for (int i = flow->count; i--;) {
		if ((marks[i] & MARK_SITE) && !can_be_first(flow, marks, i, by_unwinding, walk))
			marks[i] &= ~MARK_SITE;
		any |= marks[i] & MARK_SITE;
	}
	return any;
}

void flow_once_per_run(const struct flow *flow, uint8_t *marks)
{
	__attribute__((cleanup(walk_clear))) struct walk walk = walk_new(flow);
	g_autofree uint8_t *given = g_memdup2(marks, flow->count);

	/* Clean-up code repeats the lines that it cleans up after; a handler has lines of its own.
	 */
	if (!keep_first_sites(flow, marks, false, &walk)) {
		memcpy(marks, given, flow->count);
		keep_first_sites(flow, marks, true, &walk);
	}
	for (int i = 0; i < flow->count; i++)
		if ((marks[i] & MARK_SITE) && !can_be_last(flow, marks, i, &walk))
			marks[i] &= ~MARK_SITE;
}

void flow_back_edges(const struct flow *flow, int head, const bool *inside, GArray *edges)
{
	__attribute__((cleanup(walk_clear))) struct walk walk = walk_new(flow);

	walk_add(&walk, head);
	while (walk.done < walk.count) {
		int step = walk.steps[walk.done++];
		const int ways[] = {flow_next(flow, step), flow->jumps[step]};

		for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
			if (ways[i] == head)
				g_array_append_val(edges, step);
			else if (ways[i] >= 0 && inside[ways[i]])
				walk_add(&walk, ways[i]);
		}
	}
}
