/*
 * The usual way to see a return in a program, a uretprobe, replaces the return address on the
 * stack. That kills a program which then unwinds, moves or switches that stack, and a signal
 * handler can unwind through any function. The kernel also stops silently at 64 pending returns.
 *
 * So a uretprobe is used only in a program that cannot unwind, and only where it is cheaper or sees
 * more than the alternatives: a probe on each return instruction (exits.c), or after each call
 * (call_sites.c). add_returns makes the choice. In the kernel it is always a kretprobe.
 */
#include "resolver/site/position/returns.h"

#include "resolver/site/folding/twins.h"
#include "resolver/site/position/call_sites.h"
#include "resolver/site/position/entry.h"
#include "resolver/site/position/exits.h"
#include "resolver/site/position/loop_head.h"
#include "resolver/symbol/elf/variants.h"
#include "resolver/symbol/program.h"

/* These read or keep their own return address. */
static const char *const address_users[] = {
	"*setjmp*",   "*vfork",	       "*getcontext",  "*swapcontext",
	"*dlopen",    "*dlmopen",      "*dlsym",       "*dlvsym",
	"*mcount*",   "__fentry__",    "_Unwind_*",    "__x86.get_pc_thunk.*",
	"*backtrace", "_dl_runtime_*", "__restore_rt",
};

static bool uses_return_address(const struct copy *copy)
{
	const struct symbols *symbols = copy->image->symbols;

	for (const struct symbol *alias = symbols_at(symbols, copy->address); alias;
	     alias = symbols_next_alias(symbols, alias))
		for (size_t i = 0; i < G_N_ELEMENTS(address_users); i++)
			if (g_pattern_match_simple(address_users[i], alias->raw))
				return true;
	return false;
}

/* Why no uretprobe may be used, or NULL. */
static const char *danger(struct position_set *set, const struct copy *copy)
{
	const struct program *program = image_program(copy->image);
	const struct symbols *symbols = copy->image->symbols;

	if (program->is_go)
		return "Go moves its stacks";
	if (symbols->has_mangled_names)
		return "the program may unwind through it";
	if (symbols->switches_stacks)
		return "the program switches stacks";
	if (copy->address == program->start)
		return "it is started, not called";
	if (uses_return_address(copy))
		return "it uses its return address";
	if (copy->folding && copy->folding->only_jumps)
		return "it would hide its callers from a probe on the function that it was folded "
		       "into";
	if (copy_starts_with_loop(set, copy))
		return "it would fire once for each pass of the loop at its entry";
	if (!linkage_is_plain_c(code_cache_linkage(&set->cache, copy->image)))
		return "what it calls, or a signal handler, may unwind through it";
	if (image_uretprobes_kill(copy->image))
		return "on this kernel it kills a program that runs under seccomp";
	return NULL;
}

/* The site at the entry, which says in which frames a callee's returns are the copy's. */
static bool add_tail(struct position_set *set, const struct copy *copy, GError **error)
{
	struct position tail = {copy, copy_entry(copy), PC_ENTRY, SITE_TAIL, .shares_frame = true};
	g_autoptr(GArray) calls =
		copy_starts_with_loop(set, copy) ? positions_at_calls(set, tail) : NULL;

	return calls ? position_set_add_all(set, calls, error)
		     : position_set_add(set, past_entry_padding(set, tail), error);
}

static bool add_exits(struct position_set *set, const struct copy *copy, const struct exits *exits,
		      GError **error)
{
	for (size_t i = 0; i < exits->positions->len; i++)
		g_array_index(exits->positions, struct position, i).shares_frame =
			exits->has_callee_returns;
	if (!position_set_add_all(set, exits->positions, error))
		return false;
	for (size_t i = 0; i < exits->unseen->len; i++)
		position_set_note(set, "cannot see %s return through %s", copy->function,
				  (char *)exits->unseen->pdata[i]);
	for (size_t i = 0; i < exits->interposable->len; i++)
		position_set_note(
			set, "would not see %s return through %s if another file replaced that",
			copy->function, (char *)exits->interposable->pdata[i]);
	return !exits->has_callee_returns || add_tail(set, copy, error);
}

static bool refuse_return(const struct copy *copy, const struct exits *exits, const char *why,
			  GError **error)
{
	bool leaves = !exits->is_unreadable && exits->unseen->len;

	return refuse(error, EPERM, "a return probe on %s is unsafe (%s), and %s%s", copy->function,
		      why,
		      exits->is_unreadable ? "its return instructions cannot all be probed"
		      : leaves		   ? "it leaves only through "
					   : "it never returns",
		      leaves ? (char *)exits->unseen->pdata[0] : "");
}

static bool is_usable(const struct exits *exits)
{
	return exits->positions->len && !exits->is_unreadable;
}

static bool sees_all(const struct exits *exits)
{
	return is_usable(exits) && !exits->has_callee_returns && !exits->unseen->len;
}

/* A callee's other callers must not pay for a function that has none. */
static bool add_uncalled(struct position_set *set, const struct copy *copy, const struct exits *own,
			 GError **error)
{
	return is_usable(own)
		       ? position_set_add_all(set, own->positions, error)
		       : refuse(error, EPERM,
				"%s has no return to probe: it is not exported, its address is "
				"never taken, and no call of it returns",
				copy->symbol.raw);
}

static bool add_returns(struct position_set *set, const struct copy *copy, GError **error)
{
	struct position probe = {copy, copy_entry(copy), .pc_kind = PC_RETURNED};

	if (copy->symbol.kind == SYMBOL_FRAGMENT)
		return positions_of_entry(set, copy, error);
	if (copy->image->in_kernel)
		return position_set_add(set, probe, error);

	owned(exits) own = exits_find(set, copy, false);
	/* A uretprobe cannot tell the calls of a twin by their return address. */
	if (sees_all(own) &&
	    (own->calls || (copy->folding && copy->folding->calls->len) || danger(set, copy)))
		return add_exits(set, copy, own, error);

	/* Go's jumps between functions are in its runtime's assembly, and may change stacks. */
	owned(exits) all = exits_find(set, copy, !copy->symbol.is_go);
	const char *why = danger(set, copy);
	/* Callers that inlined the function's start go straight to its part. */
	g_autoptr(GArray) after_calls =
		sees_all(own) || all->has_part || uses_return_address(copy)
			? NULL
			: positions_after_calls(copy, copy_starts_with_loop(set, copy));

	if (after_calls && after_calls->len)
		return position_set_add_all(set, after_calls, error);
	if (!why)
		return position_set_add(set, probe, error);
	if (after_calls && all->has_callee_returns)
		return add_uncalled(set, copy, own, error);
	return is_usable(all) ? add_exits(set, copy, all, error)
			      : refuse_return(copy, all, why, error);
}

static bool ends_by_deleting(struct position_set *set, const struct outer_function *outer, int insn)
{
	const struct instruction *at = &outer->flow->insns[insn];
	const struct symbol *callee = symbols_at(outer->image->symbols, at->target);

	if (at->transfer == TRANSFER_INDIRECT_JUMP)
		return linkage_follow(code_cache_linkage(&set->cache, outer->image), at->address);
	return at->transfer == TRANSFER_JUMP && !(callee && callee->kind >= SYMBOL_PART);
}

/*
 * A deleting destructor may end in a jump to `operator delete`. The destructor proper is over by
 * then and the stack is as on a return, so the jump stands for one.
 */
bool positions_of_return(struct position_set *set, const struct copy *copy, GError **error)
{
	const struct outer_function *outer =
		is_deleting_destructor(copy->symbol.raw, copy->function)
			? outer_function_of(copy, &set->cache.outer)
			: NULL;
	g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(struct position));

	for (int i = 0; outer && outer->flow && outer->flow->is_whole && i < outer->flow->count;
	     i++) {
		const struct instruction *insn = &outer->flow->insns[i];
		struct position position = {copy, insn->address, PC_RETURNING, .insn = *insn};

		if (!flow_may_exit(outer->flow, i))
			continue;
		if (insn->refuses_uprobe ||
		    (insn->transfer != TRANSFER_RETURN && !ends_by_deleting(set, outer, i)))
			return add_returns(set, copy, error);
		g_array_append_val(positions, position);
	}
	return positions->len ? position_set_add_all(set, positions, error)
			      : add_returns(set, copy, error);
}
