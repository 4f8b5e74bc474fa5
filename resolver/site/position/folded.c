/*
 * A folded function's positions are also hit by its twins' calls, of which some are known by their
 * return addresses (folding/twin_calls.c). A position in a caller belongs to one call, so it is
 * simply kept or dropped. One in the function itself is marked to compare the return address at
 * each hit.
 */
#include "resolver/site/position/folded.h"

#include "resolver/site/folding/twins.h"

static bool is_own_call(const struct folding *folding, uint64_t return_address)
{
	for (size_t i = 0; i < folding->calls->len; i++)
		if (g_array_index(folding->calls, uint64_t, i) == return_address)
			return folding->is_second;
	return !folding->is_second;
}

/* Where a uretprobe fires, nothing says where the program was loaded. */
static bool any_is_uretprobe(const GArray *positions, size_t first)
{
	for (size_t i = first; i < positions->len; i++)
		if (g_array_index(positions, struct position, i).pc_kind == PC_RETURNED &&
		    !g_array_index(positions, struct position, i).is_in_caller)
			return true;
	return false;
}

/* Returns whether they now leave out the known calls of the twins. */
static bool leave_out_calls(GArray *positions, size_t first, const struct folding *folding)
{
	if (!folding->calls->len || any_is_uretprobe(positions, first))
		return false;
	for (size_t i = positions->len; i-- > first;) {
		struct position *position = &g_array_index(positions, struct position, i);
		uint64_t return_address = position->pc_kind == PC_RETURNED
						  ? position->address
						  : position->deltas.return_address;

		if (!return_address)
			position->filters_callers = !site_is_auxiliary(position->role);
		else if (!is_own_call(folding, return_address))
			g_array_remove_index(positions, i);
	}
	return true;
}

static void note_twins(struct position_set *set, const struct copy *copy, bool tells_calls)
{
	const struct folding *folding = copy->folding;
	g_autofree char *twins = folding_names(folding->twins);
	unsigned told = tells_calls ? folding->calls->len : 0;

	if (folding->is_second)
		position_set_note(
			set,
			"%s was folded with %s; it gets the calls from %u places that DWARF "
			"says are its own, and any others count for a twin",
			copy->function, twins, told);
	else if (folding->only_jumps)
		position_set_note(
			set,
			"%s was folded into %s and only jumps there; GCC may have sent calls from "
			"its own source file straight there, and those are not seen",
			copy->function, twins);
	else if (told)
		position_set_note(
			set,
			"%s was folded with %s; the calls from %u %s known to be a twin's and are "
			"left out, but any others count here too, such as through a pointer",
			copy->function, twins, told, told == 1 ? "place are" : "places are");
	else
		position_set_note(set, "%s was folded with %s, whose calls count here too",
				  copy->function, twins);
}

void positions_leave_out_twins(struct position_set *set, const struct copy *copy, size_t first,
			       bool shows_caller)
{
	const struct folding *folding = copy->folding;
	bool tells_calls = shows_caller && leave_out_calls(set->positions, first, folding);
	g_autofree char *suspects = folding_names(folding->suspects);
	g_autofree char *aliases = folding_names(folding->aliases);

	if (folding->is_second && !tells_calls)
		g_array_set_size(set->positions, first);
	if (folding->twins->len)
		note_twins(set, copy, tells_calls);
	if (folding->suspects->len)
		position_set_note(
			set,
			"%s may have been folded with %s: GCC does not record that, and would "
			"have mixed their calls",
			copy->function, suspects);
	if (folding->aliases->len)
		position_set_note(
			set,
			"%s has the address of %s, whose calls count here too; only debug "
			"information tells an alias from a folded function",
			copy->function, aliases);
}
