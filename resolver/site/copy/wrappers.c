/*
 * Wrappers have symbols of their own, so a search for the function's name misses them, and with
 * them the calls that never leave the wrapper. This finds them by the names that they would have: a
 * thunk's mangled name contains its method's, and Go adds "(*T)" or "-fm".
 */
#include "resolver/site/copy/wrappers.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/variants.h"

#include <string.h>

#define METHOD_VALUE "-fm"

static void add_wrapper(const struct copy *copy, const struct symbol *symbol, GArray *wrappers)
{
	struct copy wrapper = {copy->image,
			       copy->function,
			       symbol->address,
			       *symbol,
			       .instance = enclosing_instance(copy->image, symbol->address),
			       .definition = copy_definition(copy),
			       .is_wrapper = true};

	if (symbol->kind < SYMBOL_PART && (copy->is_inlined || symbol->address != copy->address))
		g_array_append_val(wrappers, wrapper);
}

static void find_thunks(const struct copy *copy, GArray *wrappers)
{
	g_auto(GStrv) names = thunk_names(copy->symbol.raw);

	for (char **name = names; *name; name++)
		for (const struct symbol *symbol = symbols_named(copy->image->symbols, *name);
		     symbol; symbol = symbol->next)
			if (thunk_is_to(symbol->raw, copy->symbol.raw))
				add_wrapper(copy, symbol, wrappers);
}

/* Where the part of a name that ends at `end` starts. Type arguments have dots of their own. */
static const char *last_part(const char *name, const char *end)
{
	for (int depth = 0; end > name && (depth || end[-1] != '.'); end--)
		depth += (end[-1] == ']') - (end[-1] == '[');
	return end;
}

bool go_names_agree(const char *first, const char *second)
{
	first = last_part(first, strchr(first, '\0'));
	second = last_part(second, strchr(second, '\0'));

	size_t length = strcspn(first, "[-");
	return length == strcspn(second, "[-") && strncmp(first, second, length) == 0;
}

static void add_named(const struct copy *copy, const char *start, const char *suffix,
		      GArray *wrappers)
{
	g_autofree char *name = g_strconcat(start, suffix, NULL);
	const struct symbol *symbol = symbols_named(copy->image->symbols, name);

	if (symbol)
		add_wrapper(copy, symbol, wrappers);
}

/* DWARF does not show a wrapper whose inlined method left no instruction, and may be absent. */
static void find_go_by_name(const struct copy *copy, GArray *wrappers)
{
	const char *name = copy->function;
	const char *method = last_part(name, strchr(name, '\0'));
	const char *type = method > name ? last_part(name, method - 1) : name;

	if (type == name)
		return;
	add_named(copy, name, METHOD_VALUE, wrappers);

	g_autofree char *by_pointer = g_strdup_printf("%.*s(*%.*s).%s", (int)(type - name), name,
						      (int)(method - 1 - type), type, method);
	add_named(copy, by_pointer, "", wrappers);
	add_named(copy, by_pointer, METHOD_VALUE, wrappers);
}

/*
 * The wrapper that a copy is inlined in, as for a method of an embedded type. That of a `go` or a
 * `defer` statement has another name and no parameters, and does not count.
 */
static void find_go_outer(const struct copy *copy, GArray *wrappers)
{
	const struct index_instance *outer = enclosing_instance(copy->image, copy->address);
	Dwarf_Die die;
	Dwarf_Die child;

	if (!outer || !outer->is_wrapper || !go_names_agree(copy->symbol.name, copy->function) ||
	    !debug_die(copy->image->debug, outer, &die))
		return;
	for_each_child (&child, &die)
		if (dwarf_dieoffset(&child) == copy->instance->die)
			add_wrapper(copy, &copy->symbol, wrappers);
}

bool copy_is_in_wrapper(const struct copy *copy)
{
	struct thunk thunk;

	if (copy->is_inlined)
		return false;
	if (copy->symbol.is_go)
		return copy->is_wrapper || g_str_has_suffix(copy->symbol.raw, METHOD_VALUE) ||
		       (copy->instance && copy->instance->is_wrapper);
	return thunk_read(copy->symbol.raw, &thunk);
}

void wrappers_find(const struct copy *copy, GArray *wrappers)
{
	if (copy->image->in_kernel || copy_is_in_wrapper(copy))
		return;
	if (copy->symbol.is_go)
		find_go_by_name(copy, wrappers);
	if (copy->symbol.is_go && copy->is_inlined)
		find_go_outer(copy, wrappers);
	if (!copy->is_inlined && copy->symbol.kind == SYMBOL_WHOLE)
		find_thunks(copy, wrappers);
}
