#include "resolver/symbol/symbols.h"

#include <string.h>

struct symbols *symbols_new(void)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->functions = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	symbols->variables = g_array_new(FALSE, FALSE, sizeof(struct variable));
	symbols->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	symbols->strings = g_string_chunk_new(16384);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	g_array_unref(symbols->functions);
	g_array_unref(symbols->variables);
	g_hash_table_unref(symbols->by_name);
	g_string_chunk_free(symbols->strings);
	g_free(symbols);
}

struct symbol *symbols_add(struct symbols *symbols, const char *raw, uint64_t address)
{
	struct symbol symbol = {
		.address = address,
		.raw = g_string_chunk_insert(symbols->strings, raw),
	};

	g_array_append_val(symbols->functions, symbol);
	return symbols_get(symbols, symbols->functions->len - 1);
}

void symbols_add_variable(struct symbols *symbols, const char *name, uint64_t address)
{
	struct variable variable = {g_string_chunk_insert(symbols->strings, name), address};

	g_array_append_val(symbols->variables, variable);
}

/* Among aliases, people know the exported name with the fewest underscores before it. */
static unsigned obscurity(const struct symbol *symbol)
{
	return (symbol->obstacle == OBSTACLE_LABEL) << 16 | symbol->is_local << 15 |
	       MIN(strspn(symbol->raw, "_"), 7) << 12 | MIN(strlen(symbol->raw), 4095);
}

static int compare_symbols(const void *first, const void *second)
{
	const struct symbol *a = first;
	const struct symbol *b = second;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (int)obscurity(a) - (int)obscurity(b) ?: strcmp(a->raw, b->raw)
						     ?: g_strcmp0(b->version, a->version);
}

/* One symbol is often in several tables, and has its version in only one. */
static bool repeats(const struct symbol *symbol, const struct symbol *previous)
{
	return symbol->address == previous->address && strcmp(symbol->raw, previous->raw) == 0 &&
	       (!symbol->version || g_strcmp0(symbol->version, previous->version) == 0);
}

static void drop_repeats(struct symbols *symbols)
{
	size_t kept = 0;

	for (size_t i = 0; i < symbols->functions->len; i++)
		if (!kept || !repeats(symbols_get(symbols, i), symbols_get(symbols, kept - 1)))
			*symbols_get(symbols, kept++) = *symbols_get(symbols, i);
	g_array_set_size(symbols->functions, kept);
}

static void name_symbol(struct symbols *symbols, struct symbol *symbol)
{
	size_t length = strlen(symbol->raw);

	symbol->is_go = symbol->address >= symbols->go_start && symbol->address < symbols->go_end;
	if (!symbol->is_go)
		symbol->kind = symbol_kind_of(symbol->raw, &length);
	else if (g_str_has_suffix(symbol->raw, ".abi0")) /* takes its arguments on the stack */
		symbol->kind = SYMBOL_CLONE;
	symbol->name = listed_name(symbol->raw, length, symbols->strings);
	symbol->next = symbols_named(symbols, symbol->name);
	g_hash_table_insert(symbols->by_name, (char *)symbol->name, symbol);
}

void symbols_finish(struct symbols *symbols)
{
	uint64_t following = 0;

	g_array_sort(symbols->functions, compare_symbols);
	drop_repeats(symbols);
	for (size_t i = symbols->functions->len; i--;) {
		struct symbol *symbol = symbols_get(symbols, i);
		const struct symbol *alias = symbols_next_alias(symbols, symbol);

		if (!symbol->size && alias)
			symbol->size = alias->size;
		else if (!symbol->size && following)
			symbol->size = MIN(following - symbol->address, UINT32_MAX);
		following = symbol->address;
		name_symbol(symbols, symbol);
	}
}

struct symbol *symbols_named(const struct symbols *symbols, const char *name)
{
	return g_hash_table_lookup(symbols->by_name, name);
}

char *symbols_listed_name(const char *raw)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
	size_t length;

	symbol_kind_of(raw, &length);
	return g_strdup(listed_name(raw, length, strings));
}

struct symbol *symbols_at(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0;

	for (size_t high = symbols->functions->len; low < high;) {
		size_t middle = (low + high) / 2;

		if (symbols_get(symbols, middle)->address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;

	struct symbol *symbol = symbols_get(symbols, low - 1);
	while (symbol > symbols_get(symbols, 0) && symbol[-1].address == symbol->address)
		symbol--;
	return address - symbol->address < MAX(symbol->size, 1) ? symbol : NULL;
}

struct symbol *symbols_next_alias(const struct symbols *symbols, const struct symbol *symbol)
{
	size_t next = symbol - symbols_get(symbols, 0) + 1;

	if (next < symbols->functions->len && symbol[1].address == symbol->address)
		return symbols_get(symbols, next);
	return NULL;
}

bool symbols_variable(const struct symbols *symbols, const char *name, uint64_t *address)
{
	bool found = false;

	for (size_t i = 0; i < symbols->variables->len; i++) {
		const struct variable *variable =
			&g_array_index(symbols->variables, struct variable, i);

		if (strcmp(variable->name, name) != 0)
			continue;
		if (found && *address != variable->address)
			return false;
		*address = variable->address;
		found = true;
	}
	return found;
}
