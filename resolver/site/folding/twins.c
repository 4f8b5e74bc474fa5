/*
 * Several names at one address are either aliases of one function, such as `read` and
 * `__libc_read`, or different functions that were folded. They are twins if they have different
 * DIEs or different mangled names. In C without DWARF nothing tells the two cases apart.
 */
#include "resolver/site/folding/twins.h"

#include "resolver/site/folding/identify.h"
#include "resolver/symbol/elf/variants.h"

#include <dwarf.h>
#include <string.h>

#define MOST_CANDIDATES 64
#define MOST_NAMES 8

struct folding *folding_new(void)
{
	struct folding *folding = g_new0(struct folding, 1);

	folding->twins = g_ptr_array_new();
	folding->suspects = g_ptr_array_new();
	folding->aliases = g_ptr_array_new();
	folding->calls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return folding;
}

void folding_free(struct folding *folding)
{
	g_ptr_array_unref(folding->twins);
	g_ptr_array_unref(folding->suspects);
	g_ptr_array_unref(folding->aliases);
	g_array_unref(folding->calls);
	g_free(folding);
}

void folding_add_name(GPtrArray *names, const char *name)
{
	if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, (char *)name);
}

char *folding_names(const GPtrArray *names)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(names->len, MOST_NAMES); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
	if (names->len > MOST_NAMES)
		g_string_append(text, " and more");
	return g_string_free(text, FALSE);
}

/* The assembler describes each of a function's names apart. */
static bool is_assembly(const struct copy *copy)
{
	Dwarf_Die unit;
	Dwarf_Die die;

	return copy_die(copy, &die) && dwarf_diecu(&die, &unit, NULL, NULL) &&
	       dwarf_srclang(&unit) == DW_LANG_Mips_Assembler;
}

bool are_twins(const struct copy *first, const struct copy *second)
{
	const char *a = first->symbol.raw;
	const char *b = second->symbol.raw;

	if (strcmp(first->function, second->function) == 0 ||
	    (strcmp(a, b) != 0 && is_same_function(a, b)))
		return false;
	return (is_mangled(a) && is_mangled(b) && strcmp(a, b) != 0) ||
	       (copy_definition(first) != copy_definition(second) && !is_assembly(first));
}

/* Without DWARF only the names tell a twin from an alias, such as `read` of `__libc_read`. */
static bool may_be_twins(const struct copy *first, const struct copy *second)
{
	const char *a = first->function + strspn(first->function, "_");
	const char *b = second->function + strspn(second->function, "_");

	return !first->instance && !first->image->in_kernel && !strstr(a, b) && !strstr(b, a);
}

void twins_by_symbol(const struct copy *copy, struct folding *folding)
{
	const struct symbols *symbols = copy->image->symbols;
	unsigned count = 0;

	for (const struct symbol *alias = symbols_at(symbols, copy->address);
	     alias && alias->address == copy->address && count++ < MOST_CANDIDATES;
	     alias = symbols_next_alias(symbols, alias)) {
		if (strcmp(alias->name, copy->symbol.name) == 0 ||
		    alias->obstacle == OBSTACLE_LABEL)
			continue;

		struct copy other = copy_of_symbol(copy->image, alias);
		if (are_twins(copy, &other))
			folding_add_name(folding->twins, other.function);
		else if (may_be_twins(copy, &other))
			folding_add_name(folding->aliases, other.function);
	}
}

/* gold drops the symbol of a static function that it folds. */
void twins_by_dwarf(const struct copy *copy, GPtrArray *twins)
{
	g_autoptr(GPtrArray) instances = g_ptr_array_new();
	struct copy other = *copy;

	if (!copy->instance)
		return;
	index_starting_at(copy->image->debug->index, copy->instance->address, instances);
	other.definition = NULL;
	other.is_folded = false;
	for (size_t i = 0; i < MIN(instances->len, MOST_CANDIDATES); i++) {
		other.instance = instances->pdata[i];
		other.function = index_text(copy->image->debug->index, other.instance->name);
		if (other.instance->name != copy->instance->name && are_twins(copy, &other))
			folding_add_name(twins, other.function);
	}
}
