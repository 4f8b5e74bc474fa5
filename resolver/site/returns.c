/*
 * A uretprobe replaces the return address on the stack. That kills a program which then unwinds,
 * moves or switches that stack, and a signal handler can unwind through any function. The kernel
 * also stops silently at 64 pending returns. So a uretprobe is used only in a program that cannot
 * unwind, and only where it is cheaper or sees more than the alternatives: a probe on each return
 * instruction, or after each call.
 */
#include "resolver/site/exits.h"
#include "resolver/site/folding.h"
#include "resolver/site/linkage.h"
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
static const char *danger(struct survey *survey, const struct copy *copy)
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
	if (copy_starts_with_loop(survey, copy))
		return "it would fire once for each pass of the loop at its entry";
	if (!linkage_is_closed(survey_linkage(survey, copy->image)))
		return "what it calls, or a signal handler, may unwind through it";
	if (image_uretprobes_kill(copy->image))
		return "on this kernel it kills a program that runs under seccomp";
	return NULL;
}

/* The site that says in which frames the borrowed returns are the copy's. */
static bool add_tail(struct survey *survey, const struct copy *copy, GError **error)
{
	struct position tail = {copy, copy_entry(copy), PC_ENTRY, SITE_TAIL, .shares_frame = true};
	g_autoptr(GArray) calls =
		copy_starts_with_loop(survey, copy) ? positions_at_calls(survey, tail) : NULL;

	return calls ? survey_add_all(survey, calls, error)
		     : survey_add(survey, past_entry_padding(survey, tail), error);
}

static bool add_exits(struct survey *survey, const struct copy *copy, const struct exits *exits,
		      GError **error)
{
	for (size_t i = 0; i < exits->positions->len; i++)
		g_array_index(exits->positions, struct position, i).shares_frame = exits->borrows;
	if (!survey_add_all(survey, exits->positions, error))
		return false;
	for (size_t i = 0; i < exits->unseen->len; i++)
		survey_note(survey, "cannot see %s return through %s", copy->function,
			    (char *)exits->unseen->pdata[i]);
	for (size_t i = 0; i < exits->doubts->len; i++)
		survey_note(survey,
			    "would not see %s return through %s if another file replaced that",
			    copy->function, (char *)exits->doubts->pdata[i]);
	return !exits->borrows || add_tail(survey, copy, error);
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
	return is_usable(exits) && !exits->borrows && !exits->unseen->len;
}

/* A callee's other callers must not pay for a function that has none. */
static bool add_uncalled(struct survey *survey, const struct copy *copy, const struct exits *own,
			 GError **error)
{
	return is_usable(own)
		       ? survey_add_all(survey, own->positions, error)
		       : refuse(error, EPERM,
				"%s has no return to probe: it is not exported, its address is "
				"never taken, and no call of it returns",
				copy->holder.raw);
}

bool positions_of_return(struct survey *survey, const struct copy *copy, GError **error)
{
	struct position probe = {copy, copy_entry(copy), .pc_kind = PC_RETURNED};

	if (copy->holder.kind == SYMBOL_FRAGMENT)
		return positions_of_entry(survey, copy, error);
	if (copy->image->in_kernel)
		return survey_add(survey, probe, error);

	owned(exits) own = exits_find(survey, copy, false);
	/* A uretprobe cannot tell the calls of a twin by their return address. */
	if (sees_all(own) &&
	    (own->calls || (copy->folding && copy->folding->calls->len) || danger(survey, copy)))
		return add_exits(survey, copy, own, error);

	/* Go's jumps between functions are in its runtime's assembly, and may change stacks. */
	owned(exits) all = exits_find(survey, copy, !copy->holder.is_go);
	const char *why = danger(survey, copy);
	/* Callers that inlined the function's start go straight to its part. */
	g_autoptr(GArray) after_calls =
		sees_all(own) || all->has_part || uses_return_address(copy)
			? NULL
			: positions_after_calls(copy, copy_starts_with_loop(survey, copy));

	if (after_calls && after_calls->len)
		return survey_add_all(survey, after_calls, error);
	if (!why)
		return survey_add(survey, probe, error);
	if (after_calls && all->borrows)
		return add_uncalled(survey, copy, own, error);
	return is_usable(all) ? add_exits(survey, copy, all, error)
			      : refuse_return(copy, all, why, error);
}
