/*
 * Go keeps no register across a call, and is called from C only by way of another stack. So no
 * outer frame needs more than its stack pointer and its address.
 */
#include "resolver/unwind/go_frames.h"

#define STACK_ALIGNMENT 16

/* They leave the goroutine for good, and begin anew on the thread's own stack. */
static const char *const schedulers[] = {"runtime.mcall", "runtime.morestack", NULL};

/* A signal's handler makes it look as if the interrupted instruction had called them. */
static const char *const injected[] = {"runtime.asyncPreempt", "runtime.sigpanic", NULL};

static struct unwind_rule rule_of(const struct arch *arch, int32_t depth, bool is_injected)
{
	struct unwind_rule entry = rule_at_entry(arch);
	struct unwind_rule rule = {.kind = is_injected ? UNWIND_SIGNAL : UNWIND_CALL,
				   .word_size = entry.word_size,
				   .cfa_base = entry.cfa_base,
				   .saved[UNWOUND_PC] = entry.saved[UNWOUND_PC]};
	int32_t pushed = (int32_t)MAX(arch->go.stack_offset, STACK_ALIGNMENT);

	if (depth < 0 || depth > INT32_MAX / 2)
		return (struct unwind_rule){0};
	rule.cfa_offset = entry.cfa_offset + depth;
	if (arch->link_register == NO_REGISTER)
		return rule;
	if (is_injected) { /* the handler has pushed the link register */
		rule.cfa_offset += pushed;
		rule.saved[UNWOUND_LINK] = (struct saved_register){SAVED_AT_CFA, 0, -pushed};
	}
	if (depth)
		rule.saved[UNWOUND_PC] = (struct saved_register){SAVED_AT_CFA, 0, -rule.cfa_offset};
	return rule;
}

static void add_function(struct rule_map *map, const struct go_table *table,
			 const struct go_function *function)
{
	struct go_values depths = go_values_at(table, function->stack_depths);
	uint64_t start = function->address;
	uint64_t end = start + function->size;
	bool is_injected = g_strv_contains(injected, function->name);

	if (function->is_outermost) {
		rule_map_add(map, start, end, &(struct unwind_rule){.kind = UNWIND_OUTERMOST});
	} else if (function->switches_stacks) {
		struct unwind_rule first = rule_of(map->arch, 0, is_injected);
		struct unwind_rule rest = {.kind = g_strv_contains(schedulers, function->name)
							   ? UNWIND_OUTERMOST
							   : UNWIND_UNKNOWN};

		rule_map_add(map, start, start + 1, &first);
		rule_map_add(map, start + 1, end, &rest);
	} else {
		for (; map->budget && go_values_next(&depths);
		     start = function->address + depths.end) {
			struct unwind_rule rule = rule_of(map->arch, depths.value, is_injected);

			rule_map_add(map, start, function->address + depths.end, &rule);
		}
	}
}

void go_frames_add(struct rule_map *map, const struct go_table *table)
{
	for (size_t i = 0; i < table->functions->len; i++)
		if (go_table_function(table, i)->stack_depths) /* C code has none */
			add_function(map, table, go_table_function(table, i));
}
