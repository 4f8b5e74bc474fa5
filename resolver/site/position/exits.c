/*
 * To see a function return without a uretprobe, its return instructions are probed. But a function
 * that ends in a tail call has none on that path: the callee returns for it, from the same frame.
 *
 * So this follows tail calls, through PLT stubs too, and collects the callees' return instructions
 * as well. Those also run for the callees' other callers, so a hit there is an event only in a
 * frame that the function itself entered. Jumps that cannot be followed are listed for the user.
 */
#include "resolver/site/position/exits.h"

#include "resolver/site/code/enclosing.h"

#include <string.h>

#define MOST_CALLEES 32

/*
 * Nothing unwinds out of the allocator: it calls nothing of its caller's and cancels no thread, and
 * a signal handler that threw through it would leave the heap locked. Out of `strlen` or `memcpy`
 * one can.
 */
static const char *const allocator[] = {"malloc",  "calloc", "realloc", "free", "_ZdlPv",
					"_ZdlPvm", "_ZdaPv", "_ZdaPvm", NULL};

struct exit_search {
	struct position_set *set;
	const struct copy *copy;
	struct exits *exits;
	bool follows;
	GArray *searched; /* struct pc_range */
	unsigned callees;
};

static void search_flow(struct exit_search *search, const struct outer_function *outer,
			bool is_in_callee);

bool image_uretprobes_kill(const struct image *image)
{
	return image->options->uretprobes_kill && image->arch && image->arch->uretprobe_syscall;
}

static void add_position(struct exit_search *search, const struct instruction *insn,
			 enum pc_kind pc_kind, bool is_in_callee)
{
	struct position position = {search->copy, insn->address, pc_kind, .insn = *insn,
				    .is_in_callee = is_in_callee};

	search->exits->has_callee_returns |= is_in_callee;
	g_array_append_val(search->exits->positions, position);
}

static char *describe_jump(const struct exit_search *search, const struct instruction *insn,
			   const char *callee)
{
	g_autofree char *where = copy_describe(search->copy, insn->address);

	if (!callee && insn->transfer == TRANSFER_INDIRECT_JUMP)
		return g_strdup_printf("the indirect jump at %s, if it is a tail call", where);
	return g_strdup_printf("the tail call at %s%s%s", where, callee ? " to " : "",
			       callee ?: "");
}

static bool is_readable(const struct flow *flow)
{
	for (int i = 0; flow && i < flow->count; i++) {
		const struct instruction *insn = &flow->insns[i];

		if ((insn->transfer == TRANSFER_RETURN_IF && insn->condition_bit < 0) ||
		    (insn->transfer == TRANSFER_RETURN && insn->refuses_uprobe))
			return false;
	}
	return flow && flow->is_whole;
}

static bool find_callee(const struct exit_search *search, uint64_t address, struct copy *callee)
{
	struct image *image = search->copy->image;
	struct pc_range range;

	*callee = (struct copy){image, search->copy->function, .address = 0};

	bool has_symbol = enclosing_symbol(image, address, "", &callee->symbol);

	/* A symbol without a size, such as _init, seems to hold the linker's stubs after it. */
	callee->address = callee->symbol.address;
	if (!has_symbol || (address != callee->address && address != copy_entry(callee))) {
		if (!linkage_function_at(code_cache_linkage(&search->set->cache, image), address,
					 &range))
			return false;
		if (!has_symbol || range.start != callee->address)
			callee->symbol = (struct symbol){range.start, "", "",
							 .size = range.end - range.start};
		callee->address = range.start;
	}
	callee->instance = enclosing_instance(image, callee->address);

	/* A retpoline's return instruction is an indirect jump in disguise. */
	return !strstr(callee->symbol.raw, "indirect_thunk") &&
	       !strstr(callee->symbol.raw, "retpoline");
}

/* Callers that inlined the start of a function go straight to its part, and return from there. */
static bool is_own_part(const struct copy *copy, const struct copy *callee)
{
	return callee->symbol.kind == SYMBOL_PART &&
	       strcmp(callee->symbol.name, copy->symbol.name) == 0;
}

static bool follow(struct exit_search *search, uint64_t address, bool is_in_callee)
{
	owned(outer_function) outer = NULL;
	struct copy callee;

	/* Entered again in the same frame, the function would return once for two calls. */
	if (ranges_contain(search->searched, address))
		return address != copy_entry(search->copy);
	if (search->callees++ >= MOST_CALLEES || !find_callee(search, address, &callee) ||
	    !is_readable(outer_function_of(&callee, &outer)->flow) ||
	    flow_find(outer->flow, address) < 0)
		return false;

	bool is_part = is_own_part(search->copy, &callee);
	search->exits->has_part |= is_part;
	search_flow(search, outer, is_in_callee || !is_part);
	return true;
}

/* At the jump the stack is as at an entry, so a uretprobe there lasts for the callee alone. */
static bool follow_stub(struct exit_search *search, const struct instruction *insn,
			const struct plt_target *stub, bool is_in_callee)
{
	if (insn->transfer != TRANSFER_BRANCH && !insn->refuses_uprobe &&
	    g_strv_contains(allocator, stub->name) && !image_uretprobes_kill(search->copy->image)) {
		add_position(search, insn, PC_RETURNED, is_in_callee);
		return true;
	}
	if (!stub->address || stub->is_resolver || !follow(search, stub->address, true))
		return false;
	g_ptr_array_add(search->exits->interposable, describe_jump(search, insn, stub->name));
	return true;
}

static void add_jump(struct exit_search *search, const struct instruction *insn, bool is_in_callee)
{
	struct image *image = search->copy->image;
	const struct symbol *callee =
		insn->target ? symbols_at(image->symbols, insn->target) : NULL;
	const char *name = callee ? callee->name : NULL;

	if (search->follows && insn->transfer != TRANSFER_NONE) {
		const struct plt_target *stub =
			linkage_follow(code_cache_linkage(&search->set->cache, image),
				       insn->target ?: insn->address);

		if (stub ? follow_stub(search, insn, stub, is_in_callee)
			 : insn->target && follow(search, insn->target, is_in_callee))
			return;
		if (stub)
			name = *stub->name ? stub->name : NULL;
	}
	g_ptr_array_add(search->exits->unseen, describe_jump(search, insn, name));
}

/* Like the jump to a part, running off the end leaves without a return instruction. */
static bool runs_off(const struct flow *flow, int insn)
{
	const struct instruction *at = &flow->insns[insn];

	return at->transfer == TRANSFER_NONE && !at->is_padding && flow_next(flow, insn) < 0;
}

static void search_flow(struct exit_search *search, const struct outer_function *outer,
			bool is_in_callee)
{
	const struct flow *flow = outer->flow;

	g_array_append_vals(search->searched, outer->ranges->data, outer->ranges->len);
	for (int i = 0; flow && i < flow->count; i++) {
		const struct instruction *insn = &flow->insns[i];

		search->exits->calls |= insn->transfer == TRANSFER_CALL;
		if (insn->transfer == TRANSFER_RETURN || insn->transfer == TRANSFER_RETURN_IF)
			add_position(search, insn, PC_RETURNING, is_in_callee);
		else if (flow_leaves(flow, i) || runs_off(flow, i) ||
			 insn->transfer == TRANSFER_INDIRECT_JUMP)
			add_jump(search, insn, is_in_callee);
	}
}

struct exits *exits_find(struct position_set *set, const struct copy *copy, bool follows)
{
	const struct outer_function *outer = outer_function_of(copy, &set->cache.outer);
	g_autoptr(GArray) searched = g_array_new(FALSE, FALSE, sizeof(struct pc_range));
	struct exits *exits = g_new0(struct exits, 1);

	exits->positions = g_array_new(FALSE, FALSE, sizeof(struct position));
	exits->unseen = g_ptr_array_new_with_free_func(g_free);
	exits->interposable = g_ptr_array_new_with_free_func(g_free);
	exits->calls = !outer->flow || !outer->flow->is_whole;
	exits->is_unreadable = !is_readable(outer->flow);
	search_flow(&(struct exit_search){set, copy, exits, follows, .searched = searched}, outer,
		    false);
	return exits;
}

void exits_free(struct exits *exits)
{
	g_array_unref(exits->positions);
	g_ptr_array_unref(exits->unseen);
	g_ptr_array_unref(exits->interposable);
	g_free(exits);
}
