/*
 * One call in the source can pass through several copies of a function. In C++ a thunk runs the
 * deleting destructor, which runs the complete one, which runs the base one; any of these may
 * inline the next. Go's wrappers do the like. A probe on each would count the call several times.
 *
 * So a call is counted in just one: the out-of-line copy that has the function's body, if there is
 * one. A copy that always calls or jumps to another is marked as a forwarder, and a body that is
 * inlined in another copy as a continuation. Neither gets a probe for its entry.
 *
 * A copy that calls its own function may also be recursing. But some path through a recursive
 * function avoids the call, and no path through a forwarder does.
 */
#include "resolver/site/copy/forwarding.h"

#include "resolver/site/code/flow_walk.h"
#include "resolver/site/copy/wrappers.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/variants.h"

#include <dwarf.h>
#include <string.h>

/* A thunk, then the deleting, the complete and the base variant. */
#define DEEPEST_FORWARDING 4
#define LONGEST_SET_UP 64 /* bytes */

/* The first copy at the address or after it. Only programs get here, so there is one image. */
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
static uint64_t destination_of(struct code_cache *cache, struct image *image,
			       const struct instruction *insn)
{
	const struct symbol *symbol = symbols_at(image->symbols, insn->target);

	if (insn->target && symbol && symbol->kind != SYMBOL_FRAGMENT &&
	    insn->target <=
		    copy_entry(&(struct copy){image, "", symbol->address, .symbol = *symbol}))
		return symbol->address;

	struct linkage *linkage = code_cache_linkage(cache, image);
	const struct plt_target *stub =
		insn->slot ? linkage_slot(linkage, insn->slot)
			   : linkage_follow(linkage, insn->target ?: insn->address);
	return stub ? stub->address : 0;
}

/* The call or jump, with its destination if the few instructions before it load that. */
static struct instruction with_destination(const struct outer_function *outer, int insn)
{
	const struct arch_code *machine = outer->image->arch->code;
	struct instruction call = outer->flow->insns[insn];
	uint8_t bytes[LONGEST_SET_UP];
	uint64_t end = call.address + call.size;

	while (flow_only_follows(outer->flow, insn) &&
	       end - outer->flow->insns[insn - 1].address <= sizeof(bytes))
		insn--;

	struct machine_code code = {bytes, end - outer->flow->insns[insn].address,
				    outer->flow->insns[insn].address};
	if (!call.target && machine->follow_register &&
	    outer->image->ops->read_code(outer->image, code.address, code.size, bytes))
		machine->follow_register(code, &call);
	return call;
}

/* The out-of-line copy that an instruction calls or jumps to, or NULL. */
static const struct copy *callee_of(struct code_cache *cache, GArray *copies, int insn)
{
	const struct outer_function *outer = cache->outer;
	const struct instruction *at = &outer->flow->insns[insn];

	if (at->transfer != TRANSFER_CALL && at->transfer != TRANSFER_INDIRECT_JUMP &&
	    !flow_leaves(outer->flow, insn))
		return NULL;

	struct instruction call = with_destination(outer, insn);
	uint64_t address = destination_of(cache, outer->image, &call);
	size_t index = first_from(copies, address);
	const struct copy *callee = index < copies->len ? copies_get(copies, index) : NULL;

	return callee && callee->address == address && address != outer->entry &&
			       !callee->is_inlined && !callee->is_continuation
		       ? callee
		       : NULL;
}

/*
 * Between assembly and Go, NAME.abi0 calls NAME or the other way round. DWARF has both under one
 * name, and does not always say which is the wrapper.
 */
static bool has_two_conventions(const struct copy *copy)
{
	g_autofree char *abi0 =
		copy->symbol.is_go ? g_strconcat(copy->function, ".abi0", NULL) : NULL;

	return abi0 && symbols_named(copy->image->symbols, abi0);
}

static bool leads_to(const struct copy *from, const struct copy *to)
{
	if (!from->symbol.is_go)
		return may_lead_to(from->symbol.raw, to->symbol.raw);
	return from->is_wrapper || has_two_conventions(from)
		       ? strcmp(from->function, to->function) == 0
		       : go_names_agree(from->symbol.raw, to->symbol.raw);
}

static bool panics(const struct image *image, const struct instruction *insn)
{
	const struct symbol *callee = symbols_at(image->symbols, insn->target);

	return insn->target && callee && g_str_has_prefix(callee->raw, "runtime.panic");
}

static bool always_forwards(struct code_cache *cache, GArray *copies, const struct copy *copy)
{
	const struct flow *flow = outer_function_of(copy, &cache->outer)->flow;

	if (!flow)
		return false;

	g_autofree uint8_t *marks = g_new0(uint8_t, flow->count);
	bool forwards = false;

	for (int i = 0; i < flow->count; i++) {
		const struct copy *callee = callee_of(cache, copies, i);
		bool leads = callee && leads_to(copy, callee);

		forwards |= leads;
		if (leads || panics(copy->image, &flow->insns[i]))
			marks[i] = MARK_SITE;
	}
	return forwards && flow_always_passes(flow, marks);
}

/* The instruction that surely runs after this one, or -1. Only forwards, so that a walk ends. */
static int sure_next(const struct flow *flow, int insn)
{
	enum transfer transfer = flow->insns[insn].transfer;

	if (transfer == TRANSFER_JUMP)
		return flow->jumps[insn] > insn ? flow->jumps[insn] : -1;
	return transfer == TRANSFER_NONE || transfer == TRANSFER_CALL ? flow_next(flow, insn) : -1;
}

static int entry_insn(const struct outer_function *outer, Dwarf_Die *die)
{
	Dwarf_Addr entry;

	return outer->flow && die_entry(die, &entry) &&
			       debug_to_image(outer->image->debug, entry, &entry)
		       ? flow_find(outer->flow, entry)
		       : -1;
}

static bool surely_reaches(const struct outer_function *outer, Dwarf_Die *from, Dwarf_Die *to)
{
	int goal = entry_insn(outer, to);
	int insn = entry_insn(outer, from);

	while (insn >= 0 && insn != goal)
		insn = sure_next(outer->flow, insn);
	return insn >= 0;
}

/* GCC does not say which variant an instance is, but only a virtual one has a deleting variant. */
static bool is_virtual_destructor(Dwarf_Die *die)
{
	return *(die_string(die, DW_AT_name) ?: "") == '~' && die_number(die, DW_AT_virtuality);
}

/*
 * Whether the inlined `child` is the same call as `parent`. `copy` is the out-of-line copy of which
 * `parent` is the DIE, or NULL.
 */
static bool continues(const struct outer_function *outer, const struct copy *copy,
		      Dwarf_Die *parent, Dwarf_Die *child)
{
	if (copy && copy->symbol.is_go)
		return go_names_agree(copy->symbol.raw, dwarf_diename(child) ?: "");
	if (copy && copy_is_in_wrapper(copy))
		return true;
	if (die_declaration(parent).addr != die_declaration(child).addr)
		return false;
	if (die_origin(parent).addr != die_origin(child).addr)
		return may_lead_to(die_linkage_name(parent), die_linkage_name(child));
	return copy ? is_deleting_destructor(copy->symbol.raw, copy->function)
		    : is_virtual_destructor(parent) && surely_reaches(outer, parent, child);
}

/* Returns whether `parent` inlines a continuation, be it among the copies or not. */
static bool mark_continuations(const struct outer_function *outer, GArray *copies, struct copy *own,
			       Dwarf_Die *parent, unsigned depth)
{
	bool found = false;
	Dwarf_Die child;

	for_each_child (&child, parent) {
		if (depth == DEEPEST_FORWARDING || dwarf_tag(&child) != DW_TAG_inlined_subroutine ||
		    !continues(outer, depth ? NULL : own, parent, &child))
			continue;

		struct copy *inner = copy_of_instance(copies, outer->image->debug, &child);
		found = true;
		/* A wrapper that was asked for by its own name is a function apart. */
		if (inner && strcmp(inner->function, own->function) != 0)
			continue;
		if (inner) {
			inner->is_continuation = true;
			own->lacks_lines = true;
		}
		mark_continuations(outer, copies, inner ?: own, &child, depth + 1);
	}
	return found;
}

void forwarding_mark(GArray *copies)
{
	__attribute__((cleanup(code_cache_clear))) struct code_cache cache = {0};

	for (size_t i = 0; copies->len > 1 && i < copies->len; i++) {
		struct copy *copy = copies_get(copies, i);

		if (copy->is_inlined || copy->image->in_kernel ||
		    copy->symbol.kind >= SYMBOL_PART ||
		    (!copy_is_in_wrapper(copy) && !may_have_variants(copy->symbol.raw) &&
		     !has_two_conventions(copy)))
			continue;

		struct outer_function *outer = outer_function_of(copy, &cache.outer);
		bool has_body =
			outer->has_die && mark_continuations(outer, copies, copy, &outer->die, 0);

		/* Only a C++ variant can inline one that forwards in its turn. */
		copy->is_forwarder =
			!(has_body && copy->symbol.is_go) && always_forwards(&cache, copies, copy);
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

static bool calls_next_variant(struct code_cache *cache, GArray *copies, const struct copy *copy,
			       Dwarf_Die *die)
{
	const struct outer_function *outer = cache->outer;

	for (int i = entry_insn(outer, die); i >= 0; i = sure_next(outer->flow, i)) {
		const struct copy *callee = callee_of(cache, copies, i);

		if (callee && strcmp(callee->function, copy->function) == 0 &&
		    is_own_code(outer->image->debug, die, outer->flow->insns[i].address))
			return may_lead_to(die_linkage_name(die), callee->symbol.raw) ||
			       (is_virtual_destructor(die) && die_is_by_gcc(die) &&
				!is_deleting_destructor(callee->symbol.raw, callee->function));
	}
	return false;
}

bool inlined_forwards(struct code_cache *cache, GArray *copies, const struct copy *copy)
{
	Dwarf_Die child;
	Dwarf_Die die;

	if (copy->image->in_kernel || copy->symbol.is_go || !copy_die(copy, &die) ||
	    (!may_have_variants(die_linkage_name(&die)) && !is_virtual_destructor(&die)))
		return false;

	const struct outer_function *outer = outer_function_of(copy, &cache->outer);
	for_each_child (&child, &die)
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine &&
		    copy_of_instance(copies, outer->image->debug, &child) &&
		    continues(outer, NULL, &die, &child))
			return true;
	return calls_next_variant(cache, copies, copy, &die);
}
