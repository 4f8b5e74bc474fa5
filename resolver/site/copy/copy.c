/* What can be said of one copy without looking at the others. */
#include "resolver/site/copy/copy.h"

#include "resolver/site/code/enclosing.h"
#include "resolver/site/code/preamble.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/line_table.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

const struct index_instance *copy_definition(const struct copy *copy)
{
	return copy->definition || copy->is_folded ? copy->definition : copy->instance;
}

bool copy_die(const struct copy *copy, Dwarf_Die *die)
{
	return copy_definition(copy) && debug_die(copy->image->debug, copy_definition(copy), die);
}

/* A prologue has the function's opening line. Without one, the first row is of some statement. */
static unsigned go_first_line(Dwarf_Die *function)
{
	Dwarf_Addr entry;
	Dwarf_Die child;

	if (die_is_from_go_table(function))
		return die_number(function, DW_AT_decl_line);
	if (die_entry(function, &entry) && has_prologue(function, entry))
		return die_line(function);
	for_each_child (&child, function)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			return die_number(&child, DW_AT_decl_line);
	return 0;
}

/* Go before 1.20 does not record the line, and only an out-of-line copy can show it. */
unsigned copy_first_line(const struct copy *copy)
{
	Dwarf_Die die;

	if (!copy_die(copy, &die))
		return 0;
	if (die_number(&die, DW_AT_decl_line) || !die_is_by_go(&die))
		return die_line(&die);
	if (dwarf_tag(&die) == DW_TAG_subprogram)
		return go_first_line(&die);
	for (const struct symbol *symbol = symbols_named(copy->image->symbols, copy->function);
	     symbol; symbol = symbol->next) {
		const struct index_instance *own = enclosing_instance(copy->image, symbol->address);

		if (own && !own->is_wrapper && debug_die(copy->image->debug, own, &die))
			return go_first_line(&die);
	}
	return 0;
}

uint64_t copy_entry(const struct copy *copy)
{
	return copy->address + local_entry_offset(copy->image, &copy->symbol, copy->address);
}

char *copy_describe(const struct copy *copy, uint64_t address)
{
	const struct image *image = copy->image;
	struct symbol enclosing = copy->symbol;
	GString *text = g_string_new(NULL);

	if (address - enclosing.address >= MAX(enclosing.size, 1) &&
	    symbols_at(image->symbols, address))
		enclosing = *symbols_at(image->symbols, address);
	if (address < enclosing.address)
		g_string_printf(text, "%s-0x%" PRIx64, enclosing.raw, enclosing.address - address);
	else
		g_string_printf(text, "%s+0x%" PRIx64, enclosing.raw, address - enclosing.address);
	if (image->is_module)
		g_string_append_printf(text, " [%s]", image->name);
	if (copy->is_inlined)
		g_string_append_printf(text, ", inlined %s", copy->function);
	return g_string_free(text, FALSE);
}

bool copy_matches(const struct copy *copy, const struct symbol *named, const char *qualifier)
{
	guint64 address;
	Dwarf_Die die;

	if (g_ascii_strncasecmp(qualifier, "0x", 2) == 0 &&
	    g_ascii_string_to_unsigned(qualifier + 2, 16, 0, G_MAXUINT64, &address, NULL))
		return address == copy->address;
	if (copy->image->in_kernel) {
		g_autofree char *module = g_strdelimit(g_strdup(qualifier), "-", '_');

		if (strcmp(module, copy->image->name) == 0)
			return true;
	}
	if (named && g_strcmp0(named->version, qualifier) == 0)
		return true;

	g_autofree char *file = g_uri_unescape_string(qualifier, NULL);
	if (!copy_die(copy, &die))
		return same_source_file(copy->symbol.file, file);
	return same_source_file(die_file(&die), file) ||
	       (!copy->is_inlined && same_source_file(die_unit_string(&die, DW_AT_name), file));
}
