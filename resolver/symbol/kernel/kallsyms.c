/*
 * Under kptr_restrict=2 every address reads as 0. The rows are still in order, so numbering them
 * tells text from init code; and a debug file, if there is one, supplies the real layout.
 */
#include "resolver/symbol/kernel/kallsyms.h"

#include "resolver/common/file.h"
#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/elf/symtab.h"
#include "resolver/symbol/kernel/obstacles.h"

#include <stdlib.h>
#include <string.h>

#define HIDDEN_SPACING (1 << 20)

struct kallsyms_row {
	uint64_t address;
	char type;
	char *name;
};

/* The labels around the parts of vmlinux that are not what their rows' types say. */
enum bound {
	DATA_START,
	DATA_END,
	PER_CPU_START,
	PER_CPU_END,
	INIT_START,
	INIT_END,
	BOUNDS
};

static const char *const bound_names[BOUNDS] = {
	"_sdata", "_edata", "__per_cpu_start", "__per_cpu_end", "__init_begin", "__init_end",
};

static bool parse_row(char *line, struct kallsyms_row *row)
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

static void note_bound(uint64_t *bounds, const struct kallsyms_row *row)
{
	for (enum bound bound = 0; row->name[0] == '_' && bound < BOUNDS; bound++)
		if (strcmp(row->name, bound_names[bound]) == 0)
			bounds[bound] = row->address;
}

static void add_variable(struct symbols *symbols, const struct kallsyms_row *row)
{
	struct data_symbol *variable = symbols_add_variable(symbols, row->name, row->address);

	variable->is_local = g_ascii_islower(row->type);
	/* Only per-CPU symbols are listed as absolute: a module's, and those that count from 0. */
	if (g_ascii_tolower(row->type) == 'a')
		variable->storage = STORAGE_PER_CPU;
}

static void mark_storage(struct symbols *symbols, const uint64_t *bounds, bool is_hidden)
{
	/* A label comes after the variable that shares its address, and so gets a higher number. */
	uint64_t per_cpu_start = bounds[PER_CPU_START] - (is_hidden ? HIDDEN_SPACING : 0);

	for (size_t i = 0; i < symbols->variables->len; i++) {
		struct data_symbol *variable =
			&g_array_index(symbols->variables, struct data_symbol, i);

		if (variable->address >= per_cpu_start && variable->address < bounds[PER_CPU_END])
			variable->storage = STORAGE_PER_CPU;
		else if (variable->address >= bounds[INIT_START] &&
			 variable->address < bounds[INIT_END])
			variable->storage = STORAGE_INIT;
	}
}

/* The types follow the sections' flags, and some kernels link their data as executable. */
static bool is_code(const struct kallsyms_row *row, const uint64_t *bounds)
{
	return strchr("tTwW", row->type) && !(bounds[DATA_START] && !bounds[DATA_END]);
}

static void add_row(struct kernel_image *owner, const struct kallsyms_row *row, uint64_t *bounds)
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
	if (!owner->image.is_module)
		note_bound(bounds, row);
	if (!is_code(row, bounds)) {
		add_variable(symbols, row);
		return;
	}

	struct symbol *symbol = symbols_add(symbols, row->name, row->address);
	symbol->is_local = row->type == 't';
	if (is_label(row->name))
		symbol->obstacle = OBSTACLE_LABEL;
}

/* With hidden addresses a variable is fetched by its name, so it must be one of kallsyms's. */
static void keep_variables(struct symbols *symbols, const struct symbols *running)
{
	g_array_set_size(symbols->variables, 0);
	for (size_t i = 0; i < running->variables->len; i++) {
		struct data_symbol variable =
			g_array_index(running->variables, struct data_symbol, i);

		variable.name = g_string_chunk_insert(symbols->strings, variable.name);
		g_array_append_val(symbols->variables, variable);
	}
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
	keep_variables(image->symbols, running);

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
	uint64_t bounds[BOUNDS] = {0};
	uint64_t number = 0;
	char *rest = text;
	struct kallsyms_row row;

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
			add_row(owner, &row, bounds);
	}
	if (owners->vmlinux)
		mark_storage(owners->vmlinux->image.symbols, bounds, *is_hidden);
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
