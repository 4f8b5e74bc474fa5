/* What the kernel will not probe, from its own lists. */
#include "resolver/symbol/file.h"
#include "resolver/symbol/kallsyms.h"

#include <stdlib.h>
#include <string.h>

static struct symbol *next_with_raw(struct symbol *symbol, const char *raw)
{
	while (symbol && strcmp(symbol->raw, raw) != 0)
		symbol = symbol->next;
	return symbol;
}

struct symbol *first_with_raw(const struct symbols *symbols, const char *raw)
{
	if (!strchr(raw, '.') && !is_mangled(raw))
		return next_with_raw(symbols_named(symbols, raw), raw);

	g_autofree char *name = symbols_listed_name(raw);
	return next_with_raw(symbols_named(symbols, name), raw);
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

/* For the symbol and its aliases. */
static void set_obstacle(const struct symbols *symbols, struct symbol *symbol, enum obstacle from,
			 enum obstacle to)
{
	for (struct symbol *alias = symbols_first_alias(symbols, symbol); alias;
	     alias = symbols_next_alias(symbols, alias))
		if (alias->obstacle == from)
			alias->obstacle = to;
}

/* The list has names only, but in address order, which tells same-named functions apart. */
static uint64_t mark_traceable(const struct symbols *symbols, const char *raw, uint64_t previous)
{
	struct symbol *best = NULL;

	for (struct symbol *symbol = first_with_raw(symbols, raw); symbol;
	     symbol = next_with_raw(symbol->next, raw))
		if (symbol->obstacle == OBSTACLE_NOTRACE &&
		    (!best || (best->address < previous && symbol->address > previous)))
			best = symbol;
	if (!best)
		return previous;
	set_obstacle(symbols, best, OBSTACLE_NOTRACE, OBSTACLE_NONE);
	return best->address;
}

static void read_traceable(const struct context *context, const struct owners *owners)
{
	g_autofree char *path =
		g_strconcat(context->options.tracefs, "/available_filter_functions", NULL);
	g_autofree char *text = file_read(path, LARGEST_LIST, NULL);
	g_autoptr(GList) images = g_hash_table_get_values(owners->by_name);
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
		const struct kernel_image *owner = take_owner(owners, line);

		if (owner)
			previous = mark_traceable(owner->image.symbols, line, previous);
	}
}

static void read_blacklist(const struct context *context, const struct owners *owners)
{
	g_autofree char *path =
		g_strconcat(context->options.debugfs ?: "", "/kprobes/blacklist", NULL);
	g_autofree char *text = file_read(path, LARGEST_LIST, NULL);
	char *rest = text;

	for (char *line; (line = next_line(&rest));) {
		uint64_t start = strtoull(line, NULL, 16);
		char *name = strchr(line, '\t');
		const struct kernel_image *owner = name++ ? take_owner(owners, name) : NULL;

		if (!owner)
			continue;

		const struct image *image = &owner->image;
		for (struct symbol *symbol = first_with_raw(image->symbols, name); symbol;
		     symbol = next_with_raw(symbol->next, name)) {
			if (start && symbol->address != start)
				continue;
			set_obstacle(image->symbols, symbol, OBSTACLE_NONE, OBSTACLE_BLACKLIST);
			set_obstacle(image->symbols, symbol, OBSTACLE_NOTRACE, OBSTACLE_BLACKLIST);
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

void obstacles_mark(const struct owners *owners, const struct kernel_image *vmlinux)
{
	g_autoptr(GList) images = g_hash_table_get_values(owners->by_name);

	for (const GList *each = images; each; each = each->next)
		mark_init_code(each->data);
	read_traceable(vmlinux->image.context, owners);
	read_blacklist(vmlinux->image.context, owners);
	for (const GList *each = images; each; each = each->next) {
		const struct image *image = each->data;

		judge_clones(image->symbols);
		mark_shared_names(image->symbols, vmlinux->image.symbols);
	}
}
