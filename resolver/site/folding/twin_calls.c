/*
 * A probe on folded code fires for the calls of every twin. But optimising compilers record the
 * callee of each call (DW_TAG_call_site) before anything is folded. So this finds the direct calls
 * to the shared address and looks up which twin each was written for. A probe can then tell a
 * twin's calls by their return address.
 */
#include "resolver/site/folding/twin_calls.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/references.h"
#include "resolver/site/folding/identify.h"
#include "resolver/site/folding/twins.h"
#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

/* Each call that is read may open another unit, and each that is kept adds a test to every hit. */
#define MOST_READ 1024
#define MOST_TOLD 64

static bool returns_to(Dwarf_Die *call, Dwarf_Addr address)
{
	unsigned attribute =
		dwarf_tag(call) == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
	Dwarf_Attribute found;
	Dwarf_Addr recorded;

	return dwarf_formaddr(dwarf_attr(call, attribute, &found), &recorded) == 0 &&
	       recorded == address;
}

static bool find_callee(Dwarf_Die *scope, Dwarf_Addr return_address, Dwarf_Die *callee,
			unsigned depth)
{
	Dwarf_Die child;

	for_each_child (&child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
			if (returns_to(&child, return_address))
				return die_follow(&child, DW_AT_call_origin, callee) ||
				       die_follow(&child, DW_AT_abstract_origin, callee);
		} else if (depth < DEEPEST_DIE && dwarf_haspc(&child, return_address - 1) == 1 &&
			   find_callee(&child, return_address, callee, depth + 1)) {
			return true;
		}
	}
	return false;
}

/* GCC gives a function that is private to its unit no linkage name. */
static bool is_named(Dwarf_Die *function, const char *listed)
{
	const char *linkage = die_linkage_name(function);
	g_autofree char *name = symbols_listed_name(linkage ?: dwarf_diename(function) ?: "");
	const char *scope_end = linkage ? NULL : g_strrstr(listed, "::");

	return strcmp(scope_end ? scope_end + 2 : listed, name) == 0;
}

/* A caller that was folded too makes its twin's calls from the same address. */
static bool is_shared(struct image *image, uint64_t address)
{
	const struct symbol *first = symbols_at(image->symbols, address);
	g_autoptr(GPtrArray) twins = g_ptr_array_new();

	if (!first)
		return true;
	for (const struct symbol *alias = first; alias;
	     alias = symbols_next_alias(image->symbols, alias))
		if (strcmp(alias->name, first->name) != 0)
			return true;

	struct copy caller = copy_of_symbol(image, first);
	twins_by_dwarf(&caller, twins);
	return twins->len;
}

/* The name of the twin whose call it is, or NULL. */
static const char *twin_called(const struct copy *copy, const struct reference *call)
{
	struct image *image = copy->image;
	const struct index_instance *caller = enclosing_instance(image, call->from);
	const GPtrArray *twins = copy->folding->twins;
	const char *twin = NULL;
	Dwarf_Addr address;
	Dwarf_Die callee;
	Dwarf_Die die;

	if (!caller || is_shared(image, call->from) || !debug_die(image->debug, caller, &die) ||
	    !debug_to_link(image->debug, call->from + call->size, &address) ||
	    !find_callee(&die, address, &callee, 0) || is_named(&callee, copy->function))
		return NULL;
	for (size_t i = 0; i < twins->len; i++) {
		if (!is_named(&callee, twins->pdata[i]))
			continue;
		if (twin)
			return NULL;
		twin = twins->pdata[i];
	}
	return twin;
}

/* `jumper` is the twin that all the calls of `target` belong to, or NULL. */
static void add_calls(struct copy *copies, size_t count, uint64_t target, const char *jumper)
{
	g_autoptr(GArray) references = references_to(copies->image, target);
	GArray *told = copies->folding->calls;

	for (size_t i = 0; i < MIN(references->len, MOST_READ) && told->len < MOST_TOLD; i++) {
		const struct reference *call = &g_array_index(references, struct reference, i);
		uint64_t return_address = call->from + call->size;
		const char *twin =
			call->transfer != TRANSFER_CALL ? NULL : jumper ?: twin_called(copies, call);

		if (twin)
			g_array_append_val(told, return_address);
		for (size_t j = 1; twin && j < count; j++)
			if (strcmp(copies[j].function, twin) == 0)
				g_array_append_val(copies[j].folding->calls, return_address);
	}
}

void twin_calls_find(struct copy *copies, size_t count, const GPtrArray *jumpers)
{
	if (copies->folding->only_jumps)
		return;
	add_calls(copies, count, copies->address, NULL);
	for (size_t i = 0; i < jumpers->len; i++) {
		const struct symbol *jumper = jumpers->pdata[i];

		add_calls(copies, count, jumper->address, jumper->name);
	}
}
