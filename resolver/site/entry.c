/* Where a copy is entered, such that each call is one hit. */
#include "resolver/site/position.h"

#include <string.h>

static bool calls_morestack(const struct image *image, const struct instruction *step)
{
	const struct symbol *callee =
		step->transfer == TRANSFER_CALL ? symbols_at(image->symbols, step->target) : NULL;

	return callee && g_str_has_prefix(callee->raw, "runtime.morestack");
}

/*
 * A Go function first checks its stack; if that is short, it calls morestack and starts again.
 * Past the check it runs once, with the registers and the stack pointer still those of the entry.
 */
static uint64_t past_stack_check(const struct image *image, const struct flow *flow, uint64_t entry)
{
	int call = 0;

	while (call < flow->count && !calls_morestack(image, &flow->steps[call]))
		call++;
	if (call == flow->count)
		return entry;

	int block = call;
	while (flow_only_follows(flow, block) && flow->steps[block - 1].transfer == TRANSFER_NONE)
		block--;

	int last = -1;
	for (int i = flow->first_source[block]; i < flow->first_source[block + 1]; i++)
		last = MAX(last, flow->sources[i]);
	if (last < 0 || last == flow->count)
		return entry;

	int onward = flow->jumps[last] == block ? flow_next(flow, last) : flow->jumps[last];
	return onward < 0 ? entry : flow->steps[onward].address;
}

/* Padding that takes no probe is left to run before the site, even if a loop starts after it. */
static int past_padding(const struct flow *flow, int step)
{
	while (step >= 0 && flow->steps[step].is_padding && flow->steps[step].refuses_uprobe &&
	       flow_next(flow, step) >= 0)
		step++;
	return step;
}

/* The jumps (int) to a step. */
static GArray *entry_back_edges(const struct flow *flow, int entry)
{
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(int));

	for (int i = flow->first_source[entry]; i < flow->first_source[entry + 1]; i++)
		if (flow->sources[i] < flow->count && flow->jumps[flow->sources[i]] == entry)
			g_array_append_val(edges, flow->sources[i]);
	return edges;
}

struct position past_entry_padding(struct survey *survey, struct position entry)
{
	const struct flow *flow = host_of(entry.copy, &survey->host)->flow;
	int step = flow ? past_padding(flow, flow_find(flow, entry.address)) : -1;

	if (step >= 0)
		entry.address = flow->steps[step].address;
	return entry;
}

bool copy_starts_with_loop(struct survey *survey, const struct copy *copy)
{
	const struct flow *flow = host_of(copy, &survey->host)->flow;
	int entry = flow ? flow_find(flow, copy_entry(copy)) : -1;

	for (int step = entry; step >= 0 && step <= past_padding(flow, entry); step++) {
		g_autoptr(GArray) edges = entry_back_edges(flow, step);

		if (edges->len)
			return true;
	}
	return false;
}

static bool add_loop_position(struct survey *survey, const struct copy *copy,
			      const struct instruction *step, enum site_role role)
{
	return survey_add(survey, (struct position){copy, step->address, PC_LINE, .role = role},
			  NULL);
}

static bool is_edge(const GArray *edges, int step)
{
	for (size_t i = 0; i < edges->len; i++)
		if (g_array_index(edges, int, i) == step)
			return true;
	return false;
}

/* The very next site that a thread hits after an edge is the head or the exit, so no flags are
 * read. */
static bool add_loop(struct survey *survey, const struct copy *copy, int head, const GArray *edges)
{
	const struct flow *flow = survey->host->flow;

	for (size_t i = 0; i < edges->len; i++) {
		int edge = g_array_index(edges, int, i);
		int other = flow->jumps[edge] == head ? flow_next(flow, edge) : flow->jumps[edge];

		if (edge == head || other == head ||
		    (other < 0 && flow->steps[edge].transfer == TRANSFER_BRANCH) ||
		    !add_loop_position(survey, copy, &flow->steps[edge], SITE_LOOP) ||
		    (other >= 0 && !is_edge(edges, other) &&
		     !add_loop_position(survey, copy, &flow->steps[other], SITE_LOOP_EXIT)))
			return false;
	}
	return true;
}

/* Sites at one address fire in no known order. */
static bool are_distinct(const GArray *positions, size_t first)
{
	for (size_t i = first; i < positions->len; i++) {
		for (size_t j = first; j < i; j++) {
			const struct position *a = &g_array_index(positions, struct position, i);
			const struct position *b = &g_array_index(positions, struct position, j);

			if (a->address == b->address && a->role != b->role)
				return false;
		}
	}
	return true;
}

bool survey_add_entry(struct survey *survey, struct position position, int head,
		      const GArray *edges, GError **error)
{
	const struct flow *flow = edges ? survey->host->flow : NULL;
	int after = flow && !edges->len && !position.copy->image->in_kernel
			    ? past_padding(flow, head)
			    : head;
	g_autoptr(GArray) later = after == head ? NULL : entry_back_edges(flow, after);
	unsigned first = survey->positions->len;

	if (later) {
		position.moved_from = position.address;
		position.address = flow->steps[after].address;
		head = after;
		edges = later;
	}
	if (!survey_add(survey, position, error))
		return false;
	if (edges && !(add_loop(survey, position.copy, head, edges) &&
		       are_distinct(survey->positions, first))) {
		g_autofree char *where = copy_describe(position.copy, position.address);

		g_array_set_size(survey->positions, first + 1);
		survey_note(survey, "%s is also the head of a loop, and fires on every pass",
			    where);
	}
	return true;
}

static bool enter_out_of_line(struct survey *survey, const struct copy *copy, GError **error)
{
	struct position position = {copy, copy_entry(copy), .pc_kind = PC_ENTRY};

	if (copy->holder.kind == SYMBOL_FRAGMENT)
		return refuse(error, EPERM, "%s is a fragment of %s and is never called",
			      copy->holder.raw, copy->function);
	/* In the kernel, the call to ftrace comes first and no loop includes it. */
	if (copy->image->in_kernel)
		return survey_add(survey, position, error);

	g_autoptr(GArray) calls =
		copy_starts_with_loop(survey, copy) ? positions_at_calls(survey, position) : NULL;
	if (calls)
		return survey_add_all(survey, calls, error);

	const struct flow *flow = host_of(copy, &survey->host)->flow;
	if (flow && copy->holder.is_go)
		position.address = past_stack_check(copy->image, flow, position.address);

	int step = flow && position.address == copy_entry(copy) ? flow_find(flow, position.address)
								: -1;
	g_autoptr(GArray) edges = step < 0 ? NULL : entry_back_edges(flow, step);

	return survey_add_entry(survey, position, step, edges, error);
}

bool positions_of_entry(struct survey *survey, const struct copy *copy, GError **error)
{
	return (copy->is_inlined ? positions_of_inlined_entry : enter_out_of_line)(survey, copy,
										   error);
}

static const struct symbol *function_of_part(const struct copy *part)
{
	const struct symbol *found = NULL;

	for (const struct symbol *symbol = symbols_named(part->image->symbols, part->holder.name);
	     symbol; symbol = symbol->next) {
		if (symbol->kind >= SYMBOL_PART ||
		    (symbol->file && symbol->file != part->holder.file))
			continue;
		if (found)
			return NULL;
		found = symbol;
	}
	return found;
}

/* After a jump, the return address would not show that the function itself had been passed. */
static bool only_calls(const struct flow *flow, const struct symbol *part)
{
	for (int i = 0; flow && i < flow->count; i++)
		if (flow_leaves(flow, i) && flow->steps[i].target - part->address < part->size)
			return false;
	return flow && flow->is_whole;
}

bool positions_of_part(struct survey *survey, const struct copy *copy, GError **error)
{
	const struct symbol *function = function_of_part(copy);

	if (function) {
		struct copy whole = {copy->image, copy->function, function->address,
				     .holder = *function};

		if (only_calls(host_of(&whole, &survey->host)->flow, &copy->holder))
			return survey_add(
				survey,
				(struct position){
					copy, copy_entry(copy), .pc_kind = PC_ENTRY,
					.skipped_caller = {function->address,
							   function->address + function->size}},
				error);
	}
	return refuse(error, ENODATA,
		      "%s is also reached from callers that inlined the start of %s, which only "
		      "debug information shows",
		      copy->holder.raw, copy->function);
}
