/*
 * An unwind table in the making. Each source of rules adds a layer, which goes over or under what
 * the earlier ones gave. Addresses are link addresses.
 */
#pragma once

#include "resolver/plan/unwind_rule.h"
#include "resolver/symbol/program.h"

struct rule_span {
	uint64_t start;
	uint32_t size;
	uint32_t rule;
};

struct rule_map {
	const struct program *program;
	const struct arch *arch;
	uint64_t entry_point; /* of a program, or 0 */
	GArray *rules;	      /* struct unwind_rule, distinct; the first is UNWIND_UNKNOWN */
	GHashTable *numbers;  /* of those */
	GArray *spans;	      /* struct rule_span, sorted and disjoint */
	GArray *layer;	      /* those that were added since */
	uint64_t budget;      /* of steps, since a few bytes of a file can describe any number */
};

struct rule_map *rule_map_new(const struct program *program);
void rule_map_free(struct rule_map *map);
DEFINE_OWNED(rule_map, rule_map_free)

/* False once the file has cost more than any real one of its size. */
static inline bool rule_map_spend(struct rule_map *map, uint64_t steps)
{
	map->budget -= MIN(steps, map->budget);
	return map->budget;
}

void rule_map_add(struct rule_map *map, uint64_t start, uint64_t end,
		  const struct unwind_rule *rule);

/* These end a layer. Where it contradicts itself, it says UNWIND_UNKNOWN. */
void rule_map_lay_over(struct rule_map *map);
void rule_map_lay_under(struct rule_map *map);

/* By the finished layers; NULL where none says anything. It lasts until the next rule is added. */
const struct unwind_rule *rule_map_at(const struct rule_map *map, uint64_t address);

/* Moves `*start` to the next address before `end` of which no layer says anything, up to `*limit`.
 */
bool rule_map_next_gap(const struct rule_map *map, uint64_t *start, uint64_t end, uint64_t *limit);

/* Whether all of the addresses are in one segment of code. */
bool rule_map_is_code(const struct rule_map *map, uint64_t start, uint64_t size);

/* As an unwind table. */
GBytes *rule_map_pack(const struct rule_map *map);

/* Of two struct unwind_rule. */
gboolean rules_are_equal(const void *first, const void *second);

/* The rule at a function's first instruction. */
struct unwind_rule rule_at_entry(const struct arch *arch);
