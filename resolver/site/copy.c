/* What can be said of one copy. */
#include "arch/common/code.h"
#include "resolver/site/copies.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/program.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#define LONGEST_PADDING 32

const struct index_instance *copy_source(const struct copy *copy)
{
	return copy->source || copy->is_folded ? copy->source : copy->instance;
}

bool copy_die(const struct copy *copy, Dwarf_Die *die)
{
	return copy_source(copy) && debug_die(copy->image->debug, copy_source(copy), die);
}

static const struct index_instance *instance_over(struct image *image, uint64_t address)
{
	const struct debug *debug = image_dwarf(image);

	return debug && debug_to_link(debug, address, &address) ? index_at(debug->index, address)
								: NULL;
}

/* No-ops, of which the first may be a landing pad. */
static bool is_padding(struct image *image, uint64_t start, uint64_t end)
{
	uint8_t bytes[LONGEST_PADDING];
	struct code code = {bytes, end - start, start};
	struct instruction step = {0};

	if (!image->arch || code.size > sizeof(bytes) ||
	    !image->ops->read_code(image, start, code.size, bytes))
		return false;
	for (; code.size; code = code_after(code, step.size))
		if (!image->arch->code->decode(code, &step) || step.transfer != TRANSFER_NONE ||
		    (!step.is_padding && code.address != start))
			return false;
	return true;
}

uint64_t start_with_padding(struct image *image, uint64_t start)
{
	const struct symbol *symbol = symbols_at(image->symbols, start);

	return symbol && symbol->address != start && !instance_over(image, symbol->address) &&
			       is_padding(image, symbol->address, start)
		       ? symbol->address
		       : start;
}

/* No call of a function's own comes before its prologue, so one that does is to __fentry__. */
uint64_t past_preamble(struct image *image, uint64_t entry)
{
	const struct symbol *symbol = symbols_at(image->symbols, entry);
	uint8_t bytes[LONGEST_PREAMBLE];
	struct code code = {bytes, 0, entry};
	struct instruction step;

	if (symbol && symbol->size)
		code.size = MIN(symbol->address + symbol->size - entry, sizeof(bytes));
	if (!image->arch || !image->ops->read_code(image, entry, code.size, bytes))
		return entry;
	for (bool was_called = false; code.size && image->arch->code->decode(code, &step);) {
		bool is_hook = step.transfer == TRANSFER_CALL && !was_called &&
			       step.target != step.address + step.size;
		/* XRay's entry jumps over its no-ops. */
		bool is_sled = step.transfer == TRANSFER_JUMP &&
			       step.target > step.address + step.size &&
			       step.target - step.address < code.size &&
			       is_padding(image, step.address + step.size, step.target);

		if (!step.is_padding && !step.is_landing_pad && !is_hook && !is_sled)
			break;
		was_called |= is_hook;
		code = code_after(code, step.size);
	}
	return code.address;
}

const struct index_instance *instance_at(struct image *image, uint64_t address)
{
	const struct index_instance *instance = instance_over(image, address);
	const struct symbol *symbol =
		instance || !image_dwarf(image) ? NULL : symbols_at(image->symbols, address);

	while (symbol && ++address - symbol->address < MIN(symbol->size, LONGEST_PADDING + 1))
		if ((instance = instance_over(image, address)))
			return is_padding(image, symbol->address, address) ? instance : NULL;
	return instance;
}

bool holder_at(struct image *image, uint64_t address, const char *name, struct symbol *holder)
{
	const struct symbol *symbol = symbols_at(image->symbols, address);

	if (symbol) {
		*holder = *symbol;
		return true;
	}

	const struct index_instance *around = instance_at(image, address);
	*holder = (struct symbol){
		.address = address,
		.obstacle = image->in_kernel ? OBSTACLE_INIT : OBSTACLE_NONE,
	};
	if (around && debug_to_image(image->debug, around->address, &address) &&
	    address <= holder->address) {
		holder->address = address;
		name = index_text(image->debug->index, around->name);
	}
	holder->raw = holder->name = name;
	return false;
}

char *copy_describe(const struct copy *copy, uint64_t address)
{
	const struct image *image = copy->image;
	struct symbol holder = copy->holder;
	GString *text = g_string_new(NULL);

	if (address - holder.address >= MAX(holder.size, 1) && symbols_at(image->symbols, address))
		holder = *symbols_at(image->symbols, address);
	if (address < holder.address)
		g_string_printf(text, "%s-0x%" PRIx64, holder.raw, holder.address - address);
	else
		g_string_printf(text, "%s+0x%" PRIx64, holder.raw, address - holder.address);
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
		return same_source_file(copy->holder.file, file);
	return same_source_file(die_file(&die), file) ||
	       (!copy->is_inlined && same_source_file(die_unit_string(&die, DW_AT_name), file));
}
