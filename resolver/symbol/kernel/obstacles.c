/*
 * Clang's link-time optimisation gives static symbols suffixes, as in NAME.llvm.HASH. kallsyms
 * always shows them. Before Linux 6.11 such a kernel cuts them off in its other lists, and looks
 * vmlinux's symbols, though not a module's, up by what is left.
 */
#include "resolver/symbol/kernel/obstacles.h"

#include "resolver/common/file.h"

#include <stdlib.h>
#include <string.h>

#define THIN_LTO_SUFFIX ".llvm."

static bool is_called(const struct symbol *symbol, const char *name, const char *cut_at)
{
	size_t length = length_before(name, cut_at);

	return length == length_before(symbol->raw, cut_at) && !memcmp(symbol->raw, name, length);
}

static struct symbol *next_called(struct symbol *symbol, const char *name, const char *cut_at)
{
	while (symbol && !is_called(symbol, name, cut_at))
		symbol = symbol->next;
	return symbol;
}

/* The first of those that are listed as a symbol of this raw name would be. */
static struct symbol *first_listed_as(const struct symbols *symbols, const char *raw)
{
	if (!strchr(raw, '.') && !is_mangled(raw))
		return symbols_named(symbols, raw);

	g_autofree char *name = symbols_listed_name(raw);
	return symbols_named(symbols, name);
}

struct symbol *first_with_raw(const struct symbols *symbols, const char *raw)
{
	return next_called(first_listed_as(symbols, raw), raw, NULL);
}

static void mark_ambiguous(const struct kernel_image *kernel, const char *raw)
{
	for (struct symbol *symbol = first_listed_as(kernel->image.symbols, raw); symbol;
	     symbol = symbol->next)
		symbol->is_ambiguous |= is_called(symbol, raw, kernel->cut_at);
}

/* The kernel looks a plain name up among variables and modules too. */
static void mark_shared_names(const struct kernel_image *kernel, const struct kernel_image *vmlinux)
{
	const struct symbols *symbols = kernel->image.symbols;

	for (size_t i = 0; i < symbols->functions->len; i++) {
		struct symbol *symbol = symbols_get(symbols, i);
		struct symbol *twin = next_called(symbol->next, symbol->raw, kernel->cut_at);

		if (twin)
			symbol->is_ambiguous = twin->is_ambiguous = true;
		if (kernel != vmlinux)
			mark_ambiguous(vmlinux, symbol->raw);
	}
	for (size_t i = 0; i < symbols->variables->len; i++) {
		const char *name = g_array_index(symbols->variables, struct data_symbol, i).name;

		if (memchr(name, '.', length_before(name, kernel->cut_at)))
			continue;
		mark_ambiguous(kernel, name);
		if (kernel != vmlinux)
			mark_ambiguous(vmlinux, name);
	}
}

/* Where nothing shows whether the kernel cuts names, these are counted from a neighbour. */
static void avoid_names_with_suffixes(const struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->functions->len; i++) {
		const struct symbol *symbol = symbols_get(symbols, i);

		if (!strstr(symbol->raw, THIN_LTO_SUFFIX))
			continue;
		for (struct symbol *each = symbols_named(symbols, symbol->name); each;
		     each = each->next)
			each->is_ambiguous = true;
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
static uint64_t mark_traceable(const struct symbols *symbols, const char *name, const char *cut_at,
			       uint64_t previous)
{
	struct symbol *best = NULL;

	for (struct symbol *symbol = first_listed_as(symbols, name); symbol; symbol = symbol->next)
		if (symbol->obstacle == OBSTACLE_NOTRACE && is_called(symbol, name, cut_at) &&
		    (!best || (best->address < previous && symbol->address > previous)))
			best = symbol;
	if (!best)
		return previous;
	set_obstacle(symbols, best, OBSTACLE_NOTRACE, OBSTACLE_NONE);
	return best->address;
}

/* Some kernels cut at the first dot. Cutting a suffix that no symbol has changes nothing. */
static const char *suffix_missing_from(const char *list)
{
	if (!strchr(list, '.'))
		return ".";
	return strstr(list, THIN_LTO_SUFFIX) ? NULL : THIN_LTO_SUFFIX;
}

static void read_traceable(char *list, const struct owners *owners, const char *cut_at)
{
	g_autoptr(GList) images = g_hash_table_get_values(owners->by_name);
	uint64_t previous = 0;

	for (const GList *each = images; each; each = each->next) {
		const struct symbols *symbols = ((struct image *)each->data)->symbols;

		for (size_t i = 0; i < symbols->functions->len; i++)
			if (!symbols_get(symbols, i)->obstacle)
				symbols_get(symbols, i)->obstacle = OBSTACLE_NOTRACE;
	}
	for (char *line; (line = next_line(&list));) {
		const struct kernel_image *owner = take_owner(owners, line);

		if (owner)
			previous = mark_traceable(owner->image.symbols, line, cut_at, previous);
	}
}

static void read_blacklist(const struct resolver_options *options, const struct owners *owners,
			   const char *cut_at)
{
	g_autofree char *path = g_strconcat(options->debugfs ?: "", "/kprobes/blacklist", NULL);
	g_autofree char *text = file_read(path, LARGEST_LIST, NULL);
	char *rest = text;

	for (char *line; (line = next_line(&rest));) {
		uint64_t start = strtoull(line, NULL, 16);
		char *name = strchr(line, '\t');
		const struct kernel_image *owner = name++ ? take_owner(owners, name) : NULL;

		if (!owner)
			continue;

		const struct image *image = &owner->image;
		for (struct symbol *symbol = first_listed_as(image->symbols, name); symbol;
		     symbol = symbol->next) {
			if (start ? symbol->address != start : !is_called(symbol, name, cut_at))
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
static void judge_clones(const struct symbols *symbols, const char *cut_at)
{
	for (size_t i = 0; i < symbols->functions->len; i++) {
		struct symbol *symbol = symbols_get(symbols, i);
		const struct symbol *base =
			strlen(symbol->name) < length_before(symbol->raw, cut_at)
				? next_called(symbols_named(symbols, symbol->name), symbol->name,
					      NULL)
				: NULL;

		if (base && symbol->obstacle == OBSTACLE_NOTRACE && !base->obstacle)
			symbol->obstacle = OBSTACLE_NONE;
		else if (base && base->obstacle == OBSTACLE_BLACKLIST && !symbol->obstacle)
			symbol->obstacle = OBSTACLE_BLACKLIST;
	}
}

void obstacles_mark(const struct owners *owners, const struct kernel_image *vmlinux)
{
	const struct resolver_options *options = vmlinux->image.options;
	g_autoptr(GList) images = g_hash_table_get_values(owners->by_name);
	g_autofree char *path = g_strconcat(options->tracefs, "/available_filter_functions", NULL);
	g_autofree char *list = file_read(path, LARGEST_LIST, NULL);
	const char *cut_at = list ? suffix_missing_from(list) : NULL;

	for (const GList *each = images; each; each = each->next)
		mark_init_code(each->data);
	if (owners->vmlinux)
		owners->vmlinux->cut_at = cut_at;

	/* Without dynamic ftrace there is no such list, and no such rule. */
	if (list)
		read_traceable(list, owners, cut_at);
	else if (owners->vmlinux && !vmlinux->image.hides_addresses)
		avoid_names_with_suffixes(vmlinux->image.symbols);
	read_blacklist(options, owners, cut_at);
	for (const GList *each = images; each; each = each->next) {
		const struct kernel_image *kernel = each->data;

		judge_clones(kernel->image.symbols, cut_at);
		mark_shared_names(kernel, vmlinux);
	}
}
