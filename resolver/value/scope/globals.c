/*
 * Finds a variable that is neither a parameter nor a local: in the site's own compilation unit,
 * then in the rest of the DWARF, and last among the symbols, which have no types.
 *
 * The address in a library's DWARF may be that of a dead copy. If a program uses the library's
 * variable, the linker may give the program its own (a copy relocation), and the library then
 * reaches that through its GOT. So where the GOT has a slot for a variable, it is read through
 * that.
 */
#include "resolver/value/scope/globals.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/relocations.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/value/location/locate.h"
#include "resolver/value/location/thread_local.h"
#include "resolver/value/type/btf_type.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

/* Prefers a definition, which may come after its declaration. Follows `::` into namespaces. */
static bool find_in(Dwarf_Die *parent, const char *name, Dwarf_Die *found, unsigned depth)
{
	Dwarf_Die child;
	const char *colons = strstr(name, "::");
	bool is_declared = false;

	for_each_child (&child, parent) {
		int tag = dwarf_tag(&child);
		Dwarf_Die declaration;

		if (tag != DW_TAG_variable && tag != DW_TAG_namespace)
			continue;

		const char *own = dwarf_diename(&child);
		if (tag == DW_TAG_namespace) {
			bool is_named = own && colons && strncmp(own, name, colons - name) == 0 &&
					!own[colons - name];

			if (depth < TYPE_MAX_DEPTH && (!own || is_named))
				is_declared |=
					find_in(&child, own ? colons + 2 : name, found, depth + 1);
		} else if (die_follow(&child, DW_AT_specification, &declaration)) {
			if (is_declared && declaration.addr == found->addr)
				*found = child;
		} else if (g_strcmp0(own, name) == 0) {
			*found = child;
			is_declared = true;
		}
		if (is_declared && dwarf_hasattr(found, DW_AT_location))
			break;
	}
	return is_declared;
}

/*
 * A program that uses a library's variable may get a copy of its own, which the library then uses
 * too: through its GOT. Returns the slot that points at what was linked at `address`, or 0.
 */
static uint64_t find_got_slot(const struct pc_context *context, Elf *elf, uint64_t address)
{
	for (struct relocations each = {.elf = elf}; relocations_next(&each);)
		if (GELF_R_TYPE(each.entry.r_info) == context->arch->got_relocation &&
		    !each.entry.r_addend && each.symbol.st_value == address &&
		    (elf_section_holds(elf, ".got", each.entry.r_offset) ||
		     elf_section_holds(elf, ".toc", each.entry.r_offset)))
			return each.entry.r_offset;
	return 0;
}

static const struct term *live_copy(const struct pc_context *context, const struct term *address)
{
	GElf_Addr bias;
	Elf *elf = address->kind == TERM_STATIC && context->module
			   ? dwfl_module_getelf(context->module, &bias)
			   : NULL;
	uint64_t slot = elf ? find_got_slot(context, elf, address->number) : 0;

	return slot ? term_load(term_static(address->arena, slot), context->arch->word_size, false)
		    : address;
}

struct found_symbol {
	uint64_t address;
	enum storage storage;
};

static bool look_up(const struct pc_context *context, const char *name, struct found_symbol *symbol)
{
	return context->lookups && context->lookups->symbol &&
	       context->lookups->symbol(context, name, &symbol->address, &symbol->storage);
}

static const struct term *symbol_address(struct variable_scope *scope, const char *name,
					 uint64_t address)
{
	const struct pc_context *context = scope->frame.context;

	if (context->in_kernel && (!context->address || !address))
		return term_symbol(scope->frame.arena, name);
	return live_copy(context, frame_address(&scope->frame, address));
}

/* Each CPU's variables lie at its own distance from their symbols. */
static const struct term *per_cpu_address(struct variable_scope *scope, const char *name,
					  uint64_t address)
{
	static const char table_name[] = "__per_cpu_offset";
	const struct pc_context *context = scope->frame.context;
	unsigned word_size = context->arch->word_size;
	struct found_symbol table;

	if (!look_up(context, table_name, &table))
		return term_unknown(scope->frame.arena, storage_text(STORAGE_PER_CPU));

	const struct term *cpu = term_hit(scope->frame.arena, HIT_FACT_CPU);
	const struct term *entry =
		term_operate(OPERATION_ADD, term_with(OPERATION_MULTIPLY, cpu, word_size),
			     symbol_address(scope, table_name, table.address));
	return term_operate(OPERATION_ADD, term_load(entry, word_size, false),
			    context->address ? frame_address(&scope->frame, address)
					     : term_symbol(scope->frame.arena, name));
}

const struct term *global_address(struct variable_scope *scope, const char *name)
{
	struct found_symbol symbol;

	if (!look_up(scope->frame.context, name, &symbol))
		return NULL;
	switch (symbol.storage) {
	case STORAGE_STATIC:
		return symbol_address(scope, name, symbol.address);
	case STORAGE_PER_CPU:
		return per_cpu_address(scope, name, symbol.address);
	case STORAGE_THREAD:
		return thread_local_at(&scope->frame, name, symbol.address);
	case STORAGE_IMPORTED:
		return thread_local_import(&scope->frame, name);
	default:
		return term_unknown(scope->frame.arena, storage_text(symbol.storage));
	}
}

static bool has_storage(const struct pc_context *context, const char *name, enum storage storage)
{
	struct found_symbol symbol;

	return look_up(context, name, &symbol) && symbol.storage == storage;
}

static bool is_defined(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_location) ||
	       dwarf_hasattr_integrate(die, DW_AT_const_value);
}

/* A static variable that was optimised out may have the name of another file's symbol. */
static bool owns_symbol(const struct pc_context *context, Dwarf_Die *die, const char *name)
{
	Dwarf_Die unit;

	if (die_flag(die, DW_AT_external))
		return true;

	g_autofree char *file =
		g_path_get_basename(dwarf_diename(dwarf_diecu(die, &unit, NULL, NULL)) ?: "");
	return g_strcmp0(file, context->lookups->file_of(context, name)) == 0;
}

/* DWARF gives a per-CPU variable's template, and on arm64 no place for a thread-local one. */
static bool is_placed_by_symbol(const struct pc_context *context, Dwarf_Die *die, const char *name)
{
	if (context->in_kernel)
		return has_storage(context, name, STORAGE_PER_CPU);
	return context->arch->elf_machine == EM_AARCH64 && !is_defined(die) &&
	       has_storage(context, name, STORAGE_THREAD) && owns_symbol(context, die, name);
}

static struct location locate(struct variable_scope *scope, Dwarf_Die *die, const char *name)
{
	const struct pc_context *context = scope->frame.context;
	struct location location = locate_variable(&scope->frame, die, NULL);
	const struct term *address;

	if (!location_is_known(location) && is_placed_by_symbol(context, die, name))
		return location_in_memory(global_address(scope, name), false);
	if (location.count == 1 && location.pieces->in_memory &&
	    location.pieces->term->kind == TERM_STATIC)
		return location_in_memory(live_copy(context, location.pieces->term), false);
	if (!location_is_known(location) && die_flag(die, DW_AT_external) &&
	    (context->in_kernel || !is_defined(die)) && (address = global_address(scope, name)))
		return location_in_memory(address, false);
	return location;
}

static bool find_in_unit(const struct pc_context *context, const char *name, Dwarf_Die *die)
{
	Dwarf_Die unit = context->unit;
	bool has_unit =
		context->function ? dwarf_diecu(context->function, &unit, NULL, NULL) : unit.addr;

	return has_unit && find_in(&unit, name, die, 0);
}

bool global_is_in_unit(const struct variable_scope *scope, const char *name)
{
	Dwarf_Die die;

	return scope->frame.context->function && find_in_unit(scope->frame.context, name, &die);
}

bool global_find(struct variable_scope *scope, const char *name, struct value *value)
{
	const struct pc_context *context = scope->frame.context;
	Dwarf_Die die;
	Dwarf_Die other;
	bool found = find_in_unit(context, name, &die);

	if ((!found || (!is_defined(&die) && die_flag(&die, DW_AT_external))) && context->lookups &&
	    context->lookups->global && context->lookups->global(context, name, &other)) {
		die = other;
		found = true;
	}
	if (found) {
		*value = (struct value){.type = dwarf_type_of(context, &die),
					.location = locate(scope, &die, name)};
		return true;
	}

	const struct term *address = global_address(scope, name);
	if (!address)
		return false;
	*value = value_raw(context, location_in_memory(address, false));

	/* Of the kernel's variables, BTF describes those of the CPUs. */
	if (context->btf && has_storage(context, name, STORAGE_PER_CPU))
		value->is_raw = !btf_variable_type(context, name, &value->type);
	return true;
}
