/*
 * A uretprobe replaces the return address on the stack. That kills a program which then unwinds,
 * moves or switches that stack, and the kernel silently stops at 64 pending returns. So a probe on
 * each return instruction is used wherever those see every return, and wherever nothing else is
 * safe.
 */
#include "resolver/site/places.h"

#include "resolver/symbol/program.h"

#include <string.h>

/* These read or keep their own return address. */
static const char *const address_users[] = {
	"*setjmp*",   "*vfork",	       "*getcontext",  "*swapcontext",
	"*dlopen",    "*dlmopen",      "*dlsym",       "*dlvsym",
	"*mcount*",   "__fentry__",    "_Unwind_*",    "__x86.get_pc_thunk.*",
	"*backtrace", "_dl_runtime_*", "__restore_rt",
};

struct exits {
	GArray *returns;  /* struct instruction */
	GPtrArray *tails; /* char: each place where it leaves, or may leave, by a jump */
	bool calls;
	bool is_unreadable; /* in part, or it has a return that takes no probe */
};

/* Why no uretprobe may be used, or NULL. */
static const char *danger(const struct copy *copy)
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
	return NULL;
}

static void add_tail(struct exits *exits, const struct copy *copy, const struct instruction *step)
{
	const struct symbol *callee = symbols_at(copy->image->symbols, step->target);
	g_autofree char *where = copy_describe(copy, step->address);

	if (step->transfer == TRANSFER_INDIRECT_JUMP)
		g_ptr_array_add(
			exits->tails,
			g_strdup_printf("the indirect jump at %s, if it is a tail call", where));
	else
		g_ptr_array_add(exits->tails,
				g_strdup_printf("the tail call at %s%s%s", where,
						callee ? " to " : "", callee ? callee->name : ""));
}

/* Like the jump to a part, running off the end leaves without a return instruction. */
static bool runs_off(const struct flow *flow, int step)
{
	const struct instruction *at = &flow->steps[step];

	return at->transfer == TRANSFER_NONE && !at->is_padding && flow_next(flow, step) < 0;
}

static const struct symbol *own_part(const struct copy *copy, uint64_t address)
{
	const struct symbol *symbol = symbols_at(copy->image->symbols, address);

	return symbol && symbol->kind == SYMBOL_PART && copy->holder.kind != SYMBOL_PART &&
			       strcmp(symbol->name, copy->holder.name) == 0
		       ? symbol
		       : NULL;
}

static void find_exits(const struct copy *copy, const struct flow *flow, struct exits *exits)
{
	exits->is_unreadable |= !flow || !flow->is_whole;
	for (int i = 0; flow && i < flow->count; i++) {
		const struct instruction *step = &flow->steps[i];
		const struct symbol *part =
			flow_leaves(flow, i) ? own_part(copy, step->target) : NULL;

		exits->calls |= step->transfer == TRANSFER_CALL;
		if ((step->transfer == TRANSFER_RETURN_IF && step->condition_bit < 0) ||
		    (step->transfer == TRANSFER_RETURN && step->refuses_uprobe)) {
			exits->is_unreadable = true;
		} else if (step->transfer == TRANSFER_RETURN ||
			   step->transfer == TRANSFER_RETURN_IF) {
			g_array_append_val(exits->returns, *step);
		} else if (part && danger(copy)) {
			struct copy rest = {copy->image, copy->function, part->address, *part,
					    .instance = instance_at(copy->image, part->address)};
			owned(host) host = NULL;

			find_exits(&rest, host_of(&rest, &host)->flow, exits);
		} else if (flow_leaves(flow, i) || runs_off(flow, i) ||
			   step->transfer == TRANSFER_INDIRECT_JUMP) {
			add_tail(exits, copy, step);
		}
	}
}

static bool add_return_instructions(struct survey *survey, const struct copy *copy,
				    const struct exits *exits, GError **error)
{
	for (size_t i = 0; i < exits->returns->len; i++) {
		struct instruction step = g_array_index(exits->returns, struct instruction, i);

		if (!survey_add(survey,
				(struct place){copy, step.address, MOMENT_RETURNING, .step = step},
				error))
			return false;
	}
	for (size_t i = 0; i < exits->tails->len; i++)
		survey_note(survey, "cannot see %s return through %s", copy->function,
			    (char *)exits->tails->pdata[i]);
	return true;
}

static bool is_loop_head(const struct flow *flow, uint64_t address)
{
	int step = flow ? flow_find(flow, address) : -1;
	g_autoptr(GArray) edges = step < 0 ? NULL : entry_back_edges(flow, step);

	return edges && edges->len;
}

bool places_of_return(struct survey *survey, const struct copy *copy, GError **error)
{
	struct place probe = {copy, copy_entry(copy), .moment = MOMENT_RETURNED};

	if (copy->holder.kind == SYMBOL_FRAGMENT)
		return places_of_entry(survey, copy, error);
	if (copy->image->in_kernel)
		return survey_add(survey, probe, error);

	const struct flow *flow = host_of(copy, &survey->host)->flow;
	g_autoptr(GArray) returns = g_array_new(FALSE, FALSE, sizeof(struct instruction));
	g_autoptr(GPtrArray) tails = g_ptr_array_new_with_free_func(g_free);
	struct exits exits = {.returns = returns, .tails = tails};
	const char *why = danger(copy);

	find_exits(copy, flow, &exits);
	if (!why && is_loop_head(flow, probe.address))
		why = "it would fire once for each pass of the loop at its entry";

	bool usable = returns->len && !exits.is_unreadable;
	if (usable && (why || (exits.calls && !tails->len)))
		return add_return_instructions(survey, copy, &exits, error);
	if (!why)
		return survey_add(survey, probe, error);
	return refuse(error, EPERM, "a return probe on %s is unsafe (%s), and %s%s", copy->function,
		      why,
		      exits.is_unreadable ? "its return instructions cannot all be probed"
		      : tails->len	  ? "it leaves only through "
					  : "it never returns",
		      !exits.is_unreadable && tails->len ? (char *)tails->pdata[0] : "");
}
