/*
 * After a tail call the callee returns in the function's stead, and from the same frame. Its return
 * instructions are borrowed: a hit there is an event only in a frame that the function entered.
 */
#include "resolver/site/exits.h"

#include "resolver/site/linkage.h"

#include <string.h>

#define MOST_CALLEES 32

/*
 * Nothing unwinds out of the allocator: it calls nothing of its caller's and cancels no thread, and
 * a signal handler that threw through it would leave the heap locked. Out of `strlen` or `memcpy`
 * one can.
 */
static const char *const allocator[] = {"malloc",  "calloc", "realloc", "free", "_ZdlPv",
					"_ZdlPvm", "_ZdaPv", "_ZdaPvm", NULL};

struct search {
	struct survey *survey;
	const struct copy *copy;
	struct exits *exits;
	bool follows;
	GArray *searched; /* struct span */
	unsigned callees;
};

static void search_flow(struct search *search, const struct host *host, bool is_borrowed);

bool image_uretprobes_kill(const struct image *image)
{
	return image->context->options.uretprobes_kill && image->arch &&
	       image->arch->uretprobe_syscall;
}

static void add_position(struct search *search, const struct instruction *step,
			 enum pc_kind pc_kind, bool is_borrowed)
{
	struct position position = {search->copy, step->address, pc_kind, .step = *step,
				    .is_borrowed = is_borrowed};

	search->exits->borrows |= is_borrowed;
	g_array_append_val(search->exits->positions, position);
}

static char *describe_jump(const struct search *search, const struct instruction *step,
			   const char *callee)
{
	g_autofree char *where = copy_describe(search->copy, step->address);

	if (!callee && step->transfer == TRANSFER_INDIRECT_JUMP)
		return g_strdup_printf("the indirect jump at %s, if it is a tail call", where);
	return g_strdup_printf("the tail call at %s%s%s", where, callee ? " to " : "",
			       callee ?: "");
}

static bool is_readable(const struct flow *flow)
{
	for (int i = 0; flow && i < flow->count; i++) {
		const struct instruction *step = &flow->steps[i];

		if ((step->transfer == TRANSFER_RETURN_IF && step->condition_bit < 0) ||
		    (step->transfer == TRANSFER_RETURN && step->refuses_uprobe))
			return false;
	}
	return flow && flow->is_whole;
}

static bool find_callee(const struct search *search, uint64_t address, struct copy *callee)
{
	struct image *image = search->copy->image;
	struct span span;

	*callee = (struct copy){image, search->copy->function, .address = 0};

	bool has_symbol = holder_at(image, address, "", &callee->holder);

	/* A symbol without a size, such as _init, seems to hold the linker's stubs after it. */
	callee->address = callee->holder.address;
	if (!has_symbol || (address != callee->address && address != copy_entry(callee))) {
		if (!linkage_function_at(survey_linkage(search->survey, image), address, &span))
			return false;
		if (!has_symbol || span.start != callee->address)
			callee->holder =
				(struct symbol){span.start, "", "", .size = span.end - span.start};
		callee->address = span.start;
	}
	callee->instance = instance_at(image, callee->address);

	/* A retpoline's return instruction is an indirect jump in disguise. */
	return !strstr(callee->holder.raw, "indirect_thunk") &&
	       !strstr(callee->holder.raw, "retpoline");
}

/* Callers that inlined the start of a function go straight to its part, and return from there. */
static bool is_own_part(const struct copy *copy, const struct copy *callee)
{
	return callee->holder.kind == SYMBOL_PART &&
	       strcmp(callee->holder.name, copy->holder.name) == 0;
}

static bool follow(struct search *search, uint64_t address, bool is_borrowed)
{
	owned(host) host = NULL;
	struct copy callee;

	/* Entered again in the same frame, the function would return once for two calls. */
	if (spans_hold(search->searched, address))
		return address != copy_entry(search->copy);
	if (search->callees++ >= MOST_CALLEES || !find_callee(search, address, &callee) ||
	    !is_readable(host_of(&callee, &host)->flow) || flow_find(host->flow, address) < 0)
		return false;

	bool is_part = is_own_part(search->copy, &callee);
	search->exits->has_part |= is_part;
	search_flow(search, host, is_borrowed || !is_part);
	return true;
}

/* At the jump the stack is as at an entry, so a uretprobe there lasts for the callee alone. */
static bool follow_stub(struct search *search, const struct instruction *step,
			const struct destination *stub, bool is_borrowed)
{
	if (step->transfer != TRANSFER_BRANCH && !step->refuses_uprobe &&
	    g_strv_contains(allocator, stub->name) && !image_uretprobes_kill(search->copy->image)) {
		add_position(search, step, PC_RETURNED, is_borrowed);
		return true;
	}
	if (!stub->address || stub->is_resolver || !follow(search, stub->address, true))
		return false;
	g_ptr_array_add(search->exits->doubts, describe_jump(search, step, stub->name));
	return true;
}

static void add_jump(struct search *search, const struct instruction *step, bool is_borrowed)
{
	struct image *image = search->copy->image;
	const struct symbol *callee =
		step->target ? symbols_at(image->symbols, step->target) : NULL;
	const char *name = callee ? callee->name : NULL;

	if (search->follows && step->transfer != TRANSFER_NONE) {
		const struct destination *stub = linkage_follow(
			survey_linkage(search->survey, image), step->target ?: step->address);

		if (stub ? follow_stub(search, step, stub, is_borrowed)
			 : step->target && follow(search, step->target, is_borrowed))
			return;
		if (stub)
			name = *stub->name ? stub->name : NULL;
	}
	g_ptr_array_add(search->exits->unseen, describe_jump(search, step, name));
}

/* Like the jump to a part, running off the end leaves without a return instruction. */
static bool runs_off(const struct flow *flow, int step)
{
	const struct instruction *at = &flow->steps[step];

	return at->transfer == TRANSFER_NONE && !at->is_padding && flow_next(flow, step) < 0;
}

static void search_flow(struct search *search, const struct host *host, bool is_borrowed)
{
	const struct flow *flow = host->flow;

	g_array_append_vals(search->searched, host->spans->data, host->spans->len);
	for (int i = 0; flow && i < flow->count; i++) {
		const struct instruction *step = &flow->steps[i];

		search->exits->calls |= step->transfer == TRANSFER_CALL;
		if (step->transfer == TRANSFER_RETURN || step->transfer == TRANSFER_RETURN_IF)
			add_position(search, step, PC_RETURNING, is_borrowed);
		else if (flow_leaves(flow, i) || runs_off(flow, i) ||
			 step->transfer == TRANSFER_INDIRECT_JUMP)
			add_jump(search, step, is_borrowed);
	}
}

struct exits *exits_find(struct survey *survey, const struct copy *copy, bool follows)
{
	const struct host *host = host_of(copy, &survey->host);
	g_autoptr(GArray) searched = g_array_new(FALSE, FALSE, sizeof(struct span));
	struct exits *exits = g_new0(struct exits, 1);

	exits->positions = g_array_new(FALSE, FALSE, sizeof(struct position));
	exits->unseen = g_ptr_array_new_with_free_func(g_free);
	exits->doubts = g_ptr_array_new_with_free_func(g_free);
	exits->calls = !host->flow || !host->flow->is_whole;
	exits->is_unreadable = !is_readable(host->flow);
	search_flow(&(struct search){survey, copy, exits, follows, .searched = searched}, host,
		    false);
	return exits;
}

void exits_free(struct exits *exits)
{
	g_array_unref(exits->positions);
	g_ptr_array_unref(exits->unseen);
	g_ptr_array_unref(exits->doubts);
	g_free(exits);
}
