/*
 * kallsyms as a source of symbols, and the kernel's own lists of what it will not probe.
 *
 * Under kptr_restrict=2 every address reads as 0. The rows are still in order, so numbering them
 * tells text from init code; and a debug file, if there is one, supplies the real layout.
 */
#include "resolver/symbol/debug.h"
#include "resolver/symbol/file.h"
#include "resolver/symbol/kernel.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_LIST (256 << 20)
#define HIDDEN_SPACING (1 << 20)

struct row {
	uint64_t address;
	char type;
	const char *name;
	const char *owner;
};

/* Cuts " [module]" off a line. */
static const char *take_owner(char *line)
{
	char *space = strpbrk(line, " \t");

	if (!space || space[1] != '[')
		return "vmlinux";
	*space = '\0';
	space[strcspn(space + 1, "]") + 1] = '\0';
	return space + 2;
}

static bool parse_row(char *line, struct row *row)
{
	for (row->address = 0; g_ascii_isxdigit(*line); line++)
		row->address = row->address << 4 | (*line <= '9' ? *line - '0' : *line - 'a' + 10);
	if (!line[0] || !line[1] || !line[2])
		return false;
	row->type = line[1];
	row->name = line + 3;
	row->owner = take_owner(line + 3);
	return true;
}

static bool is_filler(const char *name)
{
	if (name[0] != '_' || name[1] != '_')
		return name[0] == '$' || name[0] == '.';
	return g_str_has_prefix(name, "__pfx_") || g_str_has_prefix(name, "__cfi_") ||
	       g_str_has_prefix(name, "__ksymtab_") || g_str_has_prefix(name, "__kstrtab");
}

static bool is_label(const char *name)
{
	return name[0] == '_' &&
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
	if (strcmp(row->name, "_stext") == 0)
		owner->text_start = row->address;
	else if (strcmp(row->name, "_etext") == 0)
		owner->text_end = row->address;
	if (!strchr("tTwW", row->type)) {
		symbols_add_variable(symbols, row->name, row->address);
		return;
	}

	struct symbol *symbol = symbols_add(symbols, row->name, row->address);
	symbol->is_local = row->type == 't';
	if (is_label(row->name))
		symbol->obstacle = OBSTACLE_LABEL;
}

static struct symbol *next_with_raw(struct symbol *symbol, const char *raw)
{
	while (symbol && strcmp(symbol->raw, raw) != 0)
		symbol = symbol->next;
	return symbol;
}

static struct symbol *first_with_raw(const struct symbols *symbols, const char *raw)
{
	g_autofree char *name =
		strchr(raw, '.') || is_mangled(raw) ? symbols_listed_name(raw) : NULL;

	return next_with_raw(symbols_named(symbols, name ?: raw), raw);
}

static void mark_ambiguous(const struct symbols *symbols, const char *raw)
{
	for (struct symbol *symbol = first_with_raw(symbols, raw); symbol;
	     symbol = next_with_raw(symbol->next, raw))
		symbol->is_ambiguous = true;
}

/* The kernel looks a plain name up among variables and modules too. */
static void mark_shared_names(const struct symbols *symbols, const struct symbols *vmlinux)
{
	for (size_t i = 0; i < symbols->functions->len; i++) {
		struct symbol *symbol = symbols_get(symbols, i);
		struct symbol *twin = next_with_raw(symbol->next, symbol->raw);

		if (twin)
			symbol->is_ambiguous = twin->is_ambiguous = true;
		if (symbols != vmlinux)
			mark_ambiguous(vmlinux, symbol->raw);
	}
	for (size_t i = 0; i < symbols->variables->len; i++) {
		const char *name = g_array_index(symbols->variables, struct variable, i).name;

		if (strchr(name, '.'))
			continue;
		mark_ambiguous(symbols, name);
		if (symbols != vmlinux)
			mark_ambiguous(vmlinux, name);
	}
}

static void set_obstacle(const struct symbols *symbols, uint64_t address, enum obstacle from,
			 enum obstacle to)
{
	for (struct symbol *alias = symbols_at(symbols, address); alias;
	     alias = symbols_next_alias(symbols, alias))
		if (alias->obstacle == from)
			alias->obstacle = to;
}

/* The list has names only, but in address order, which tells same-named functions apart. */
static uint64_t mark_traceable(const struct symbols *symbols, const char *raw, uint64_t previous)
{
	const struct symbol *best = NULL;

	for (struct symbol *symbol = first_with_raw(symbols, raw); symbol;
	     symbol = next_with_raw(symbol->next, raw))
		if (symbol->obstacle == OBSTACLE_NOTRACE &&
		    (!best || (best->address < previous && symbol->address > previous)))
			best = symbol;
	if (!best)
		return previous;
	set_obstacle(symbols, best->address, OBSTACLE_NOTRACE, OBSTACLE_NONE);
	return best->address;
}

static void read_traceable(const struct context *context, GHashTable *fresh)
{
	g_autofree char *path =
		g_strconcat(context->options.tracefs, "/available_filter_functions", NULL);
	g_autofree char *text = file_read(path, LARGEST_LIST, NULL);
	g_autoptr(GList) images = g_hash_table_get_values(fresh);
	uint64_t previous = 0;
	char *rest = text;

	/* Without dynamic ftrace there is no such list, and no such rule. */
	for (const GList *each = images; text && each; each = each->next) {
		const struct symbols *symbols = ((struct image *)each->data)->symbols;

		for (size_t i = 0; i < symbols->functions->len; i++)
			if (!symbols_get(symbols, i)->obstacle)
				symbols_get(symbols, i)->obstacle = OBSTACLE_NOTRACE;
	}
	for (char *line; (line = next_line(&rest));) {
		const struct image *image = g_hash_table_lookup(fresh, take_owner(line));

		if (image)
			previous = mark_traceable(image->symbols, line, previous);
	}
}

static void read_blacklist(const struct context *context, GHashTable *fresh)
{
	g_autofree char *path =
		g_strconcat(context->options.debugfs ?: "", "/kprobes/blacklist", NULL);
	g_autofree char *text = file_read(path, LARGEST_LIST, NULL);
	char *rest = text;

	for (char *line; (line = next_line(&rest));) {
		uint64_t start = strtoull(line, NULL, 16);
		char *name = strchr(line, '\t');
		const struct image *image =
			name++ ? g_hash_table_lookup(fresh, take_owner(name)) : NULL;

		if (!image)
			continue;
		for (struct symbol *symbol = first_with_raw(image->symbols, name); symbol;
		     symbol = next_with_raw(symbol->next, name)) {
			if (start && symbol->address != start)
				continue;
			set_obstacle(image->symbols, symbol->address, OBSTACLE_NONE,
				     OBSTACLE_BLACKLIST);
			set_obstacle(image->symbols, symbol->address, OBSTACLE_NOTRACE,
				     OBSTACLE_BLACKLIST);
		}
	}
}

static void mark_init_code(const struct kernel_image *kernel)
{
	const struct symbols *symbols = kernel->image.symbols;

	for (size_t i = 0; kernel->text_end && i < symbols->functions->len; i++) {
		struct symbol *symbol = symbols_get(symbols, i);

		if (is_label(symbol->raw))
			symbol->obstacle = OBSTACLE_LABEL;
		else if (symbol->address < kernel->text_start ||
			 symbol->address >= kernel->text_end)
			symbol->obstacle = OBSTACLE_INIT;
	}
}

/* The kernel judges a name with a suffix by the name without it as well. */
static void judge_clones(const struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->functions->len; i++) {
		struct symbol *symbol = symbols_get(symbols, i);
		const struct symbol *base =
			symbol->name == symbol->raw
				? NULL
				: next_with_raw(symbols_named(symbols, symbol->name), symbol->name);

		if (base && symbol->obstacle == OBSTACLE_NOTRACE && !base->obstacle)
			symbol->obstacle = OBSTACLE_NONE;
		else if (base && base->obstacle == OBSTACLE_BLACKLIST && !symbol->obstacle)
			symbol->obstacle = OBSTACLE_BLACKLIST;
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

static bool read_rows(GHashTable *fresh, bool *is_hidden)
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
			parse_row(line, &row) ? g_hash_table_lookup(fresh, row.owner) : NULL;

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
	bool is_hidden;

	if (!read_rows(fresh, &is_hidden))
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
		mark_init_code(kernel);
	}
	read_traceable(vmlinux->image.context, fresh);
	read_blacklist(vmlinux->image.context, fresh);
	for (const GList *each = images; each; each = each->next) {
		const struct image *image = each->data;

		judge_clones(image->symbols);
		mark_shared_names(image->symbols, vmlinux->image.symbols);
	}
	return true;
}
