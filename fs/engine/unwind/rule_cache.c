#include "fs/engine/unwind/rule_cache.h"

#include <string.h>

#define IN_SOURCES(member) offsetof(struct step_sources, member)

/* The words that a rule reads, by their distances from one register. */
struct stack_window {
	int base; /* -1 while there are none */
	int64_t low;
	int64_t high;
	bool is_read[FRAME_REGISTERS];
	int64_t offsets[FRAME_REGISTERS];
};

static struct rule_tables *tables_of(const struct rule_cache *cache)
{
	return (struct rule_tables *)cache->map->memory;
}

static guint hash_rule(const struct cached_rule *rule)
{
	return (guint)rule->sp_addend * 31 + (guint)rule->window_offset * 7 + rule->window_size;
}

static gboolean are_same_rule(const struct cached_rule *one, const struct cached_rule *other)
{
	return memcmp(one, other, sizeof(*one)) == 0;
}

struct rule_cache *rule_cache_new(GError **error)
{
	struct map *map = map_new_shared("unwind rules", sizeof(struct rule_tables), error);

	if (!map)
		return NULL;

	struct rule_cache *cache = g_new(struct rule_cache, 1);
	*cache = (struct rule_cache){
		map, g_hash_table_new((GHashFunc)hash_rule, (GEqualFunc)are_same_rule)};
	return cache;
}

void rule_cache_free(struct rule_cache *cache)
{
	g_hash_table_unref(cache->numbers);
	map_free(cache->map);
	g_free(cache);
}

static struct register_source source_of(int unwound)
{
	return (struct register_source){.offset = IN_SOURCES(frame) + unwound * sizeof(uint64_t)};
}

static bool add_to_window(struct stack_window *window, int unwound, int base, int64_t offset)
{
	bool is_first = window->base < 0;

	if (base < 0 || (!is_first && base != window->base))
		return false;
	window->base = base;
	window->low = is_first ? offset : MIN(window->low, offset);
	window->high = is_first ? offset : MAX(window->high, offset);
	window->is_read[unwound] = true;
	window->offsets[unwound] = offset;
	return true;
}

static bool place_cfa(const struct unwind_rule *rule, struct stack_window *window,
		      struct cached_rule *cached)
{
	int base = unwound_register(rule, rule->cfa_base);

	cached->sp_addend = rule->cfa_is_indirect ? rule->cfa_addend : rule->cfa_offset;
	if (base < 0)
		return false;
	cached->from[UNWOUND_SP] = source_of(base);
	return !rule->cfa_is_indirect || add_to_window(window, UNWOUND_SP, base, rule->cfa_offset);
}

static bool place_register(const struct unwind_rule *rule, int unwound, struct stack_window *window,
			   struct cached_rule *cached)
{
	struct saved_register saved = rule->saved[unwound];
	int base = unwound_register(rule, saved.kind == SAVED_AT_CFA ? rule->cfa_base : saved.base);

	switch (saved.kind) {
	case SAVED_IN_REGISTER:
		cached->from[unwound] = source_of(MAX(base, 0));
		return base >= 0;
	case SAVED_AT_CFA:
		return !rule->cfa_is_indirect &&
		       add_to_window(window, unwound, base,
				     (int64_t)rule->cfa_offset + saved.offset);
	case SAVED_AT_REGISTER:
		return add_to_window(window, unwound, base, saved.offset);
	default:
		cached->from[unwound].offset = IN_SOURCES(zero);
		return true;
	}
}

/* A program loads 8 bytes even for a 32-bit word. */
static bool place_window(const struct stack_window *window, unsigned word_size,
			 struct cached_rule *cached)
{
	cached->window_base = source_of(window->base < 0 ? UNWOUND_SP : window->base).offset;
	if (window->base < 0)
		return true;
	if (window->high - window->low >= WINDOW_BYTES - (int)sizeof(uint64_t) ||
	    window->low != (int32_t)window->low)
		return false;
	cached->window_offset = (int32_t)window->low;
	cached->window_size = window->high - window->low + word_size;
	for (int i = 0; i < FRAME_REGISTERS; i++)
		if (window->is_read[i])
			cached->from[i] = (struct register_source){
				.place = IN_WINDOW, .offset = window->offsets[i] - window->low};
	return true;
}

bool cached_rule_of(const struct unwind_rule *rule, struct cached_rule *cached)
{
	struct stack_window window = {.base = -1};

	*cached = (struct cached_rule){0};
	if (rule->kind != UNWIND_CALL && rule->kind != UNWIND_SIGNAL)
		return true;
	cached->address_bits = unwind_address_bits(rule->word_size);
	cached->is_frame = true;
	cached->is_call = rule->kind == UNWIND_CALL;
	if (!place_cfa(rule, &window, cached))
		return false;
	for (int i = 0; i < UNWOUND_REGISTERS; i++)
		if (!place_register(rule, i, &window, cached))
			return false;
	return place_window(&window, rule->word_size, cached);
}

struct cached_rule cached_rule_of_trampoline(void)
{
	struct cached_rule rule = {.address_bits = unwind_address_bits(sizeof(uint64_t)),
				   .is_trampoline = true};

	for (int i = 0; i < FRAME_REGISTERS; i++)
		rule.from[i] = source_of(i);
	return rule;
}

/* As walk_code.c does it. */
static uint64_t mixed(struct rule_key key)
{
	return key.address ^ key.salt * KEY_MULTIPLIER;
}

static _Atomic uint64_t *set_of(const struct rule_cache *cache, struct rule_key key)
{
	return tables_of(cache)->sets[mixed(key) * KEY_MULTIPLIER >> (64 - SET_BITS)];
}

static bool is_entry_of(uint64_t entry, struct rule_key key)
{
	return !((entry ^ mixed(key) << RULE_BITS) >> RULE_BITS);
}

/* 0 if there is no room for another. */
static unsigned number_of(struct rule_cache *cache, const struct cached_rule *rule)
{
	struct cached_rule *rules = tables_of(cache)->rules;
	struct cached_rule *known = g_hash_table_lookup(cache->numbers, rule);
	unsigned next = g_hash_table_size(cache->numbers) + 1;

	if (known)
		return known - rules;
	if (next == CACHED_RULES)
		return 0;
	rules[next] = *rule;
	g_hash_table_add(cache->numbers, &rules[next]);
	return next;
}

/* The newer of a set's two entries comes first. */
void rule_cache_add(struct rule_cache *cache, struct rule_key key, const struct cached_rule *rule)
{
	_Atomic uint64_t *set = set_of(cache, key);
	unsigned number = number_of(cache, rule);
	uint64_t entry = mixed(key) << RULE_BITS | number;

	if (!number || set[0] == entry || set[1] == entry)
		return;
	rule_cache_remove(cache, key);
	if (set[0])
		set[1] = set[0];
	set[0] = entry;
}

const struct cached_rule *rule_cache_rule(const struct rule_cache *cache, unsigned number)
{
	return &tables_of(cache)->rules[number % CACHED_RULES];
}

void rule_cache_remove(const struct rule_cache *cache, struct rule_key key)
{
	_Atomic uint64_t *set = set_of(cache, key);

	for (int way = 0; way < WAYS; way++)
		if (is_entry_of(set[way], key))
			set[way] = 0;
}
