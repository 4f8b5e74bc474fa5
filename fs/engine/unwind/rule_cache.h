/* The daemon's side of the cache of rules that shared.h describes. */
#pragma once

#include "fs/engine/bpf/map.h"
#include "fs/engine/unwind/shared.h"

/* An address in the address space that a salt stands for. */
struct rule_key {
	uint32_t salt;
	uint64_t address;
};

struct rule_cache {
	struct map *map; /* struct rule_tables */
	GHashTable *numbers;
};

struct rule_cache *rule_cache_new(GError **error);
void rule_cache_free(struct rule_cache *cache);
DEFINE_OWNED(rule_cache, rule_cache_free)

/* Fails for the few rules that need another register, or two stretches of the stack. */
bool cached_rule_of(const struct unwind_rule *rule, struct cached_rule *cached);

/* That for a uretprobe's trampoline, which is no frame. */
struct cached_rule cached_rule_of_trampoline(void);

/* For one thread only. */
void rule_cache_add(struct rule_cache *cache, struct rule_key key, const struct cached_rule *rule);

/* These two are safe to use from any thread. */
const struct cached_rule *rule_cache_rule(const struct rule_cache *cache, unsigned number);
void rule_cache_remove(const struct rule_cache *cache, struct rule_key key);
