/* What can be said of one copy without looking at the others. */
#include "resolver/site/copy/copy.h"

#include "resolver/site/code/preamble.h"
#include "resolver/symbol/dwarf/die.h"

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
