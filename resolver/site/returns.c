/*
 * A uretprobe replaces the return address on the stack. That kills a program which then unwinds,
 * moves or switches that stack, and the kernel silently stops at 64 pending returns. So a probe on
 * each return instruction is used wherever those see every return, and wherever nothing else is
 * safe.
 */
#include "resolver/site/exits.h"
#include "resolver/site/linkage.h"
#include "resolver/symbol/program.h"

/* These read or keep their own return address. */
static const char *const address_users[] = {
	"*setjmp*",   "*vfork",	       "*getcontext",  "*swapcontext",
	"*dlopen",    "*dlmopen",      "*dlsym",       "*dlvsym",
	"*mcount*",   "__fentry__",    "_Unwind_*",    "__x86.get_pc_thunk.*",
	"*backtrace", "_dl_runtime_*", "__restore_rt",
};

static bool is_loop_head(const struct flow *flow, uint64_t address)
{
	int step = flow ? flow_find(flow, address) : -1;
	g_autoptr(GArray) edges = step < 0 ? NULL : entry_back_edges(flow, step);

	return edges && edges->len;
}

/* Why no uretprobe may be used, or NULL. */
static const char *danger(struct survey *survey, const struct copy *copy, const struct exits *own)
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
	for (const struct symbol *alias = symbols_at(symbols, copy->address); alias;
	     alias = symbols_next_alias(symbols, alias))
		for (size_t i = 0; i < G_N_ELEMENTS(address_users); i++)
			if (g_pattern_match_simple(address_users[i], alias->raw))
				return "it uses its return address";
	if (is_loop_head(host_of(copy, &survey->host)->flow, copy_entry(copy)))
		return "it would fire once for each pass of the loop at its entry";
	if ((own->calls || own->unseen->len) &&
	    !linkage_is_closed(survey_linkage(survey, copy->image)))
		return "what it calls may unwind through it";
	return NULL;
}

static bool add_exits(struct survey *survey, const struct copy *copy, const struct exits *exits,
		      GError **error)
{
	bool borrows = false;

	for (size_t i = 0; i < exits->places->len; i++)
		borrows |= g_array_index(exits->places, struct place, i).is_borrowed;
	for (size_t i = 0; i < exits->places->len; i++) {
		struct place place = g_array_index(exits->places, struct place, i);

		place.shares_frame = borrows;
		if (!survey_add(survey, place, error))
			return false;
	}
	for (size_t i = 0; i < exits->unseen->len; i++)
		survey_note(survey, "cannot see %s return through %s", copy->function,
			    (char *)exits->unseen->pdata[i]);
	for (size_t i = 0; i < exits->doubts->len; i++)
		survey_note(survey,
			    "would not see %s return through %s if another file replaced that",
			    copy->function, (char *)exits->doubts->pdata[i]);
	return !borrows || survey_add(survey,
				      (struct place){copy, copy_entry(copy), MOMENT_ENTRY,
						     SITE_TAIL, .shares_frame = true},
				      error);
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
	return exits->places->len && !exits->is_unreadable;
}

bool places_of_return(struct survey *survey, const struct copy *copy, GError **error)
{
	struct place probe = {copy, copy_entry(copy), .moment = MOMENT_RETURNED};

	if (copy->holder.kind == SYMBOL_FRAGMENT)
		return places_of_entry(survey, copy, error);
	if (copy->image->in_kernel)
		return survey_add(survey, probe, error);

	owned(exits) own = exits_find(survey, copy, false);
	if (is_usable(own) && own->calls && !own->unseen->len)
		return add_exits(survey, copy, own, error);

	const char *why = danger(survey, copy, own);
	if (!why)
		return survey_add(survey, probe, error);

	/* Go's jumps between functions are in its runtime's assembly, and may change stacks. */
	owned(exits) all = exits_find(survey, copy, !copy->holder.is_go);
	return is_usable(all) ? add_exits(survey, copy, all, error)
			      : refuse_return(copy, all, why, error);
}
