/*
 * A copy that calls its own function may also be recursing. But some way through a recursive
 * function avoids the call, and no way through a forwarder does.
 */
#include "resolver/site/forwarding.h"

#include "resolver/site/linkage.h"
#include "resolver/site/wrappers.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/variants.h"

#include <dwarf.h>

/* A thunk, then the deleting, the complete and the base variant. */
#define DEEPEST_FORWARDING 4
#define LONGEST_SET_UP 64 /* bytes */

/* The first of those at the address or after it. These functions are in programs: one image. */
static size_t first_from(GArray *copies, uint64_t address)
{
	size_t low = 0;

	for (size_t high = copies->len; low < high;) {
		size_t middle = (low + high) / 2;

		if (copies_get(copies, middle)->address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct copy *copy_of_instance(GArray *copies, const struct debug *debug, Dwarf_Die *die)
{
	Dwarf_Addr entry;

	if (!die_entry(die, &entry) || !debug_to_image(debug, entry, &entry))
		return NULL;
	for (size_t i = first_from(copies, entry);
	     i < copies->len && copies_get(copies, i)->address == entry; i++)
		if (copies_get(copies, i)->is_inlined &&
		    copies_get(copies, i)->instance->die == dwarf_dieoffset(die))
			return copies_get(copies, i);
	return NULL;
}

/* Where a call or a jump goes, past any stub of the linker's; 0 if that is not known. */
static uint64_t destination_of(struct survey *survey, struct image *image,
			       const struct instruction *step)
{
	const struct symbol *symbol = symbols_at(image->symbols, step->target);

	if (step->target && symbol && symbol->kind != SYMBOL_FRAGMENT &&
	    step->target <=
		    copy_entry(&(struct copy){image, "", symbol->address, .holder = *symbol}))
		return symbol->address;

	struct linkage *linkage = survey_linkage(survey, image);
	const struct destination *stub =
		step->slot ? linkage_slot(linkage, step->slot)
			   : linkage_follow(linkage, step->target ?: step->address);
	return stub ? stub->address : 0;
}

/* The call or jump, with its destination if the few instructions before it load that. */
static struct instruction with_destination(const struct host *host, int step)
{
	const struct arch_code *machine = host->image->arch->code;
	struct instruction call = host->flow->steps[step];
	uint8_t bytes[LONGEST_SET_UP];
	uint64_t end = call.address + call.size;

	while (flow_only_follows(host->flow, step) &&
	       end - host->flow->steps[step - 1].address <= sizeof(bytes))
		step--;

	struct code code = {bytes, end - host->flow->steps[step].address,
			    host->flow->steps[step].address};
	if (!call.target && machine->follow_register &&
	    host->image->ops->read_code(host->image, code.address, code.size, bytes))
		machine->follow_register(code, &call);
	return call;
}

/* The out-of-line copy that a step calls or jumps to, or NULL. */
static const struct copy *callee_of(struct survey *survey, GArray *copies, int step)
{
	const struct host *host = survey->host;
	const struct instruction *at = &host->flow->steps[step];

	if (at->transfer != TRANSFER_CALL && at->transfer != TRANSFER_INDIRECT_JUMP &&
	    !flow_leaves(host->flow, step))
		return NULL;

	struct instruction call = with_destination(host, step);
	uint64_t address = destination_of(survey, host->image, &call);
	size_t index = first_from(copies, address);
	const struct copy *callee = index < copies->len ? copies_get(copies, index) : NULL;

	return callee && callee->address == address && address != host->entry &&
			       !callee->is_inlined && !callee->is_continuation
		       ? callee
		       : NULL;
}

static bool leads_to(const struct copy *from, const struct copy *to)
{
	if (!from->holder.is_go)
		return may_lead_to(from->holder.raw, to->holder.raw);
	return from->is_wrapper ? strcmp(from->function, to->function) == 0
				: go_names_agree(from->holder.raw, to->holder.raw);
}

static bool panics(const struct image *image, const struct instruction *step)
{
	const struct symbol *callee = symbols_at(image->symbols, step->target);

	return step->target && callee && g_str_has_prefix(callee->raw, "runtime.panic");
}

static bool ends(const struct flow *flow, int step)
{
	enum transfer transfer = flow->steps[step].transfer;

	return transfer == TRANSFER_RETURN || transfer == TRANSFER_RETURN_IF ||
	       transfer == TRANSFER_INDIRECT_JUMP || flow_leaves(flow, step);
}

bool always_passes(const struct flow *flow, const uint8_t *marks)
{
	for (int i = 0; i < flow->count; i++)
		if (ends(flow, i) && flow_avoids_sites(flow, marks, i))
			return false;
	return true;
}

static bool always_forwards(struct survey *survey, GArray *copies, const struct copy *copy)
{
	const struct flow *flow = host_of(copy, &survey->host)->flow;

	if (!flow)
		return false;

	g_autofree uint8_t *marks = g_new0(uint8_t, flow->count);
	bool forwards = false;

	for (int i = 0; i < flow->count; i++) {
		const struct copy *callee = callee_of(survey, copies, i);
		bool leads = callee && leads_to(copy, callee);

		forwards |= leads;
		if (leads || panics(copy->image, &flow->steps[i]))
			marks[i] = MARK_SITE;
	}
	return forwards && always_passes(flow, marks);
}

/* The step that surely runs after this one, or -1. Only forwards, so that a walk ends. */
static int sure_next(const struct flow *flow, int step)
{
	enum transfer transfer = flow->steps[step].transfer;

	if (transfer == TRANSFER_JUMP)
		return flow->jumps[step] > step ? flow->jumps[step] : -1;
	return transfer == TRANSFER_NONE || transfer == TRANSFER_CALL ? flow_next(flow, step) : -1;
}

static int entry_step(const struct host *host, Dwarf_Die *die)
{
	Dwarf_Addr entry;

	return host->flow && die_entry(die, &entry) &&
			       debug_to_image(host->image->debug, entry, &entry)
		       ? flow_find(host->flow, entry)
		       : -1;
}

static bool surely_reaches(const struct host *host, Dwarf_Die *from, Dwarf_Die *to)
{
	int goal = entry_step(host, to);
	int step = entry_step(host, from);

	while (step >= 0 && step != goal)
		step = sure_next(host->flow, step);
	return step >= 0;
}

/* GCC does not say which variant an instance is, but only such a function has a deleting one. */
static bool is_virtual_destructor(Dwarf_Die *die)
{
	return *(die_string(die, DW_AT_name) ?: "") == '~' && die_number(die, DW_AT_virtuality);
}

/* `outer` is what `parent` describes, if that is an out-of-line copy. */
static bool continues(const struct host *host, const struct copy *outer, Dwarf_Die *parent,
		      Dwarf_Die *child)
{
	if (outer && outer->holder.is_go)
		return go_names_agree(outer->holder.raw, dwarf_diename(child) ?: "");
	if (outer && copy_is_in_wrapper(outer))
		return true;
	if (die_declaration(parent).addr != die_declaration(child).addr)
		return false;
	if (die_origin(parent).addr != die_origin(child).addr)
		return may_lead_to(die_linkage_name(parent), die_linkage_name(child));
	return outer ? is_deleting_destructor(outer->holder.raw, outer->function)
		     : is_virtual_destructor(parent) && surely_reaches(host, parent, child);
}

/* Returns whether `parent` has such an instance, be it among the copies or not. */
static bool mark_continuations(const struct host *host, GArray *copies, struct copy *own,
			       Dwarf_Die *parent, unsigned depth)
{
	bool found = false;
	Dwarf_Die child;

	for_each_child (&child, parent) {
		if (depth == DEEPEST_FORWARDING || dwarf_tag(&child) != DW_TAG_inlined_subroutine ||
		    !continues(host, depth ? NULL : own, parent, &child))
			continue;

		struct copy *inner = copy_of_instance(copies, host->image->debug, &child);
		found = true;
		/* A wrapper that was asked for by its own name is a function apart. */
		if (inner && strcmp(inner->function, own->function) != 0)
			continue;
		if (inner) {
			inner->is_continuation = true;
			own->lacks_lines = true;
		}
		mark_continuations(host, copies, inner ?: own, &child, depth + 1);
	}
	return found;
}

void forwarding_mark(GArray *copies)
{
	owned(survey) survey = survey_new();

	for (size_t i = 0; copies->len > 1 && i < copies->len; i++) {
		struct copy *copy = copies_get(copies, i);

		if (copy->is_inlined || copy->image->in_kernel ||
		    copy->holder.kind >= SYMBOL_PART ||
		    (!copy_is_in_wrapper(copy) && !may_have_variants(copy->holder.raw)))
			continue;

		struct host *host = host_of(copy, &survey->host);
		bool has_body =
			host->has_die && mark_continuations(host, copies, copy, &host->die, 0);

		/* Only a C++ variant can inline one that forwards in its turn. */
		copy->is_forwarder =
			!(has_body && copy->holder.is_go) && always_forwards(survey, copies, copy);
	}
}

/* Whether the address is in an instance's own code, not in what it inlines. */
static bool is_own_code(const struct debug *debug, Dwarf_Die *die, uint64_t address)
{
	Dwarf_Die child;

	if (!debug_to_link(debug, address, &address) || dwarf_haspc(die, address) != 1)
		return false;
	for_each_child (&child, die)
		if (dwarf_haspc(&child, address) == 1)
			return false;
	return true;
}

static bool calls_next_variant(struct survey *survey, GArray *copies, const struct copy *copy,
			       Dwarf_Die *die)
{
	const struct host *host = survey->host;

	for (int i = entry_step(host, die); i >= 0; i = sure_next(host->flow, i)) {
		const struct copy *callee = callee_of(survey, copies, i);

		if (callee && strcmp(callee->function, copy->function) == 0 &&
		    is_own_code(host->image->debug, die, host->flow->steps[i].address))
			return may_lead_to(die_linkage_name(die), callee->holder.raw) ||
			       (is_virtual_destructor(die) && die_is_by_gcc(die) &&
				!is_deleting_destructor(callee->holder.raw, callee->function));
	}
	return false;
}

bool inlined_forwards(struct survey *survey, GArray *copies, const struct copy *copy)
{
	Dwarf_Die child;
	Dwarf_Die die;

	if (copy->image->in_kernel || copy->holder.is_go || !copy_die(copy, &die) ||
	    (!may_have_variants(die_linkage_name(&die)) && !is_virtual_destructor(&die)))
		return false;

	const struct host *host = host_of(copy, &survey->host);
	for_each_child (&child, &die)
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine &&
		    copy_of_instance(copies, host->image->debug, &child) &&
		    continues(host, NULL, &die, &child))
			return true;
	return calls_next_variant(survey, copies, copy, &die);
}

static bool ends_by_deleting(struct survey *survey, const struct host *host, int step)
{
	const struct instruction *at = &host->flow->steps[step];
	const struct symbol *callee = symbols_at(host->image->symbols, at->target);

	if (at->transfer == TRANSFER_INDIRECT_JUMP)
		return linkage_follow(survey_linkage(survey, host->image), at->address);
	return at->transfer == TRANSFER_JUMP && !(callee && callee->kind >= SYMBOL_PART);
}

/* The jump to `operator delete` comes after the destructor, with the stack as on a return. */
bool positions_of_end(struct survey *survey, const struct copy *copy, GError **error)
{
	const struct host *host = is_deleting_destructor(copy->holder.raw, copy->function)
					  ? host_of(copy, &survey->host)
					  : NULL;
	g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(struct position));

	for (int i = 0; host && host->flow && host->flow->is_whole && i < host->flow->count; i++) {
		const struct instruction *step = &host->flow->steps[i];
		struct position position = {copy, step->address, PC_RETURNING, .step = *step};

		if (!ends(host->flow, i))
			continue;
		if (step->refuses_uprobe ||
		    (step->transfer != TRANSFER_RETURN && !ends_by_deleting(survey, host, i)))
			return positions_of_return(survey, copy, error);
		g_array_append_val(positions, position);
	}
	return positions->len ? survey_add_all(survey, positions, error)
			      : positions_of_return(survey, copy, error);
}
