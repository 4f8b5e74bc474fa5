/*
 * kallsyms as a source of symbols.
 *
 * Under kptr_restrict=2 every address reads as 0. The rows are still in order, so numbering them
 * tells text from init code; and a debug file, if there is one, supplies the real layout.
 */
#include "resolver/symbol/kallsyms.h"

#include "resolver/symbol/debug.h"
#include "resolver/symbol/file.h"

#include <stdlib.h>
#include <string.h>

#define HIDDEN_SPACING (1 << 20)

struct row {
	uint64_t address;
	char type;
	char *name;
};

struct kernel_image *take_owner(const struct owners *owners, char *line)
{
	char *bracket = strchr(line, '[');

	if (!bracket || bracket == line)
		return owners->vmlinux;
	bracket[-1] = '\0';
	*strchrnul(bracket, ']') = '\0';
	return g_hash_table_lookup(owners->by_name, bracket + 1);
}

static bool parse_row(char *line, struct row *row)
{
	for (row->address = 0; g_ascii_isxdigit(*line); line++)
		row->address = row->address << 4 | (*line <= '9' ? *line - '0' : *line - 'a' + 10);
	if (!line[0] || !line[1] || !line[2])
		return false;
	row->type = line[1];
	row->name = line + 3;
	return true;
}

static bool is_filler(const char *name)
{
	if (name[0] != '_' || name[1] != '_')
		return name[0] == '$' || name[0] == '.';
	return g_str_has_prefix(name, "__pfx_") || g_str_has_prefix(name, "__cfi_") ||
	       g_str_has_prefix(name, "__ksymtab_") || g_str_has_prefix(name, "__kstrtab");
}

bool is_label(const char *name)
{
	return name[0] == '_' && strstr(name, "text") &&
	       (!strcmp(name, "_text") || !strcmp(name, "_stext") || !strcmp(name, "_etext") ||
		g_str_has_suffix(name, "_text_start") || g_str_has_suffix(name, "_text_end"));
}

/* vmlinux's rows are sorted, so a function ends at the next higher one, padding included. */
static void end_functions(struct symbols *symbols, uint64_t address)
{
	for (size_t i = symbols->functions->len; i--;) {
		struct symbol *symbol = symbols_get(symbols, i);

		if (symbol->size || symbol->address >= address)
			return;
		symbol->size = MIN(address - symbol->address, UINT32_MAX);
	}
}

static void add_row(struct kernel_image *owner, const struct row *row)
{
	struct symbols *symbols = owner->image.symbols;

	if (!owner->image.is_module)
		end_functions(symbols, row->address);
	if (is_filler(row->name))
		return;
	/* On arm64 and ppc64le, _etext is listed as the first of the data. */
	if (row->name[0] == '_' && strcmp(row->name, "_stext") == 0)
		owner->text_start = row->address;
	else if (row->name[0] == '_' && strcmp(row->name, "_etext") == 0)
		owner->text_end = row->address;
	if (row->type != 't' && row->type != 'T' && row->type != 'w' && row->type != 'W') {
		symbols_add_variable(symbols, row->name, row->address);
		return;
	}

	struct symbol *symbol = symbols_add(symbols, row->name, row->address);
	symbol->is_local = row->type == 't';
	if (is_label(row->name))
		symbol->obstacle = OBSTACLE_LABEL;
}

/* Those that kallsyms lacks, such as a module's init code, are not loaded. */
static void take_debug_symbols(struct kernel_image *kernel)
{
	struct image *image = &kernel->image;

	image_search(image);
	if (!image->debug)
		return;

	owned(symbols) running = g_steal_pointer(&image->symbols);
	image->symbols = symbols_new();
	symbols_add_elf(image->symbols, image->debug->elf);
	symbols_finish(running);

	GArray *functions = image->symbols->functions;
	for (size_t i = functions->len; i--;)
		if (!first_with_raw(running, symbols_get(image->symbols, i)->raw))
			g_array_remove_index_fast(functions, i);

	static const char *const bounds[] = {"_stext", "_etext"};
	uint64_t addresses[G_N_ELEMENTS(bounds)];

	elf_addresses(image->debug->elf, bounds, addresses, G_N_ELEMENTS(bounds));
	kernel->text_start = addresses[0];
	kernel->text_end = addresses[1];
	kernel->has_debug_symbols = true;
	image->symbol_source = "ELF symbol table of the debug file (kallsyms hides addresses)";
}

/* Nothing follows a module's last function in kallsyms, but its row gives the module's size. */
static void size_last_function(const struct kernel_image *module)
{
	const struct symbols *symbols = module->image.symbols;
	char *base;
	uint64_t size = strtoull(strchr(module->state, ' '), &base, 10);
	uint64_t end = strtoull(base, NULL, 16) + size;

	for (size_t i = symbols->functions->len; i-- && !symbols_get(symbols, i)->size;) {
		struct symbol *symbol = symbols_get(symbols, i);

		symbol->size = end - symbol->address < size ? end - symbol->address : size;
	}
}

static bool read_rows(const struct owners *owners, bool *is_hidden)
{
	g_autofree char *text = file_read("/proc/kallsyms", LARGEST_LIST, NULL);
	const char *first = text ? strstr(text, " _stext\n") : NULL;
	uint64_t number = 0;
	char *rest = text;
	struct row row;

	if (!first)
		return false;
	while (first > text && first[-1] != '\n')
		first--;
	*is_hidden = strtoull(first, NULL, 16) == 0;
	for (char *line; (line = next_line(&rest));) {
		struct kernel_image *owner =
			parse_row(line, &row) ? take_owner(owners, row.name) : NULL;

		if (*is_hidden)
			row.address = ++number * HIDDEN_SPACING;
		if (owner)
			add_row(owner, &row);
	}
	return true;
}

bool kallsyms_read(struct kernel_image *vmlinux, GHashTable *fresh, GError **error)
{
	g_autoptr(GList) images = g_hash_table_get_values(fresh);
	struct owners owners = {fresh, g_hash_table_lookup(fresh, "vmlinux")};
	bool is_hidden;

	if (!read_rows(&owners, &is_hidden))
		return refuse(error, EOPNOTSUPP,
			      "/proc/kallsyms cannot be read; mount /proc, on a kernel built with "
			      "CONFIG_KALLSYMS");
	for (const GList *each = images; each; each = each->next) {
		struct kernel_image *kernel = each->data;

		kernel->image.hides_addresses = is_hidden;
		if (is_hidden)
			take_debug_symbols(kernel);
		symbols_finish(kernel->image.symbols);
		if (kernel->image.is_module)
			size_last_function(kernel);
	}
	obstacles_mark(&owners, vmlinux);
	return true;
}
