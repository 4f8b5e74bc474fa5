#include "resolver/symbol/elf/symbols.h"

#include "resolver/common/sort.h"

#include <string.h>

/* The number of names is known, so unlike a GHashTable this never grows, and hashes each once. */
struct name_slot {
	uint32_t hash;
	uint32_t number; /* of the first function of that name, plus 1; 0 in a free slot */
};

struct symbols *symbols_new(void)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->functions = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	symbols->variables = g_array_new(FALSE, FALSE, sizeof(struct data_symbol));
	symbols->strings = g_string_chunk_new(16384);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	g_array_unref(symbols->functions);
	g_array_unref(symbols->variables);
	g_free(symbols->by_name);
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

struct data_symbol *symbols_add_variable(struct symbols *symbols, const char *name,
					 uint64_t address)
{
	struct data_symbol variable = {.name = g_string_chunk_insert(symbols->strings, name),
				       .address = address};

	g_array_append_val(symbols->variables, variable);
	return &g_array_index(symbols->variables, struct data_symbol, symbols->variables->len - 1);
}

/* Among aliases, people know the exported name with the fewest underscores before it. */
static unsigned obscurity(const struct symbol *symbol)
{
	return (symbol->obstacle == OBSTACLE_LABEL) << 16 | symbol->is_local << 15 |
	       MIN(strspn(symbol->raw, "_"), 7) << 12 | MIN(strlen(symbol->raw), 4095);
}

static int compare_aliases(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
	const struct symbol *a = first;
	const struct symbol *b = second;
	int order = strcmp(a->raw, b->raw);

	if (!order && a->is_local == b->is_local)
		return g_strcmp0(b->version, a->version);
	return (int)obscurity(a) - (int)obscurity(b) ?: order;
}

/* One symbol is often in several tables, and has its version in only one. */
static bool repeats(const struct symbol *symbol, const struct symbol *previous)
{
	return symbol->address == previous->address && strcmp(symbol->raw, previous->raw) == 0 &&
	       (!symbol->version || g_strcmp0(symbol->version, previous->version) == 0);
}

static void sort_and_drop_repeats(struct symbols *symbols)
{
	size_t total = symbols->functions->len;
	size_t kept = 0;

	sort_by_address(symbols->functions);
	for (size_t first = 0, count; first < total; first += count) {
		struct symbol *aliases = symbols_get(symbols, first);

		for (count = 1; symbols_next_alias(symbols, &aliases[count - 1]);)
			count++;
		if (first + READ_AHEAD < total)
			prefetch_text(aliases[READ_AHEAD].raw);
		if (count > 1)
			g_qsort_with_data(aliases, (int)count, sizeof(*aliases), compare_aliases,
					  NULL);
		for (size_t i = 0; i < count; i++)
			if (!i || !repeats(&aliases[i], symbols_get(symbols, kept - 1)))
				*symbols_get(symbols, kept++) = aliases[i];
	}
	g_array_set_size(symbols->functions, kept);
}

static uint32_t hash_name(const char *name)
{
	size_t length = strlen(name);
	uint64_t hash = length;
	uint64_t word;

	for (; length >= sizeof(word); name += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, name, sizeof(word));
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	for (word = 0; length; length--)
		word = word << 8 | (unsigned char)*name++;
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return (hash ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* The name's slot, or the free one that it would take. */
static struct name_slot *slot_for(const struct symbols *symbols, const char *name, uint32_t hash)
{
	for (uint32_t place = hash;; place++) {
		struct name_slot *slot = &symbols->by_name[place & symbols->name_mask];

		if (!slot->number ||
		    (slot->hash == hash &&
		     strcmp(symbols_get(symbols, slot->number - 1)->name, name) == 0))
			return slot;
	}
}

static void link_names(struct symbols *symbols)
{
	uint32_t count = symbols->functions->len;
	g_autofree uint32_t *hashes = g_new(uint32_t, count);

	symbols->name_mask = (1U << g_bit_storage(count + count / 2)) - 1;
	symbols->by_name = g_new0(struct name_slot, symbols->name_mask + 1);

	/* In a pass of their own, so that the cache misses of the next one can overlap. */
	for (uint32_t i = 0; i < count; i++)
		hashes[i] = hash_name(symbols_get(symbols, i)->name);
	for (uint32_t i = count; i--;) {
		struct symbol *symbol = symbols_get(symbols, i);
		struct name_slot *slot = slot_for(symbols, symbol->name, hashes[i]);

		symbol->next = slot->number ? symbols_get(symbols, slot->number - 1) : NULL;
		*slot = (struct name_slot){hashes[i], i + 1};
	}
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
}

void symbols_finish(struct symbols *symbols)
{
	uint64_t following = 0;

	sort_and_drop_repeats(symbols);
	for (size_t i = symbols->functions->len; i--;) {
		struct symbol *symbol = symbols_get(symbols, i);
		const struct symbol *alias = symbols_next_alias(symbols, symbol);

		if (i >= READ_AHEAD)
			prefetch_text(symbol[-READ_AHEAD].raw);
		symbol->is_unsized = !symbol->size && (!alias || alias->is_unsized);
		if (!symbol->size && alias)
			symbol->size = alias->size;
		else if (!symbol->size && following)
			symbol->size = MIN(following - symbol->address, UINT32_MAX);
		following = symbol->address;
		name_symbol(symbols, symbol);
	}
	link_names(symbols);
}

struct symbol *symbols_named(const struct symbols *symbols, const char *name)
{
	uint32_t number = symbols->by_name ? slot_for(symbols, name, hash_name(name))->number : 0;

	return number ? symbols_get(symbols, number - 1) : NULL;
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

	struct symbol *symbol = symbols_first_alias(symbols, symbols_get(symbols, low - 1));
	return address - symbol->address < MAX(symbol->size, 1) ? symbol : NULL;
}

struct symbol *symbols_first_alias(const struct symbols *symbols, struct symbol *symbol)
{
	while (symbol > symbols_get(symbols, 0) && symbol[-1].address == symbol->address)
		symbol--;
	return symbol;
}

struct symbol *symbols_next_alias(const struct symbols *symbols, const struct symbol *symbol)
{
	size_t next = symbol - symbols_get(symbols, 0) + 1;

	if (next < symbols->functions->len && symbol[1].address == symbol->address)
		return symbols_get(symbols, next);
	return NULL;
}

const struct data_symbol *symbols_variable(const struct symbols *symbols, const char *name)
{
	const struct data_symbol *found = NULL;

	for (size_t i = 0; i < symbols->variables->len; i++) {
		const struct data_symbol *variable =
			&g_array_index(symbols->variables, struct data_symbol, i);

		if (strcmp(variable->name, name) != 0)
			continue;
		if (found && found->address != variable->address)
			return NULL;
		found = variable;
	}
	return found;
}
