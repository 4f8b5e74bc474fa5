/*
 * An unwind table has the rule for each of a program's file offsets. It is one block without
 * pointers, so that unwinding needs neither the file nor the process that parsed it.
 */
#pragma once

#include "arch/common/arch.h"
#include "resolver/plan/unwind_rule.h"

#include <glib.h>

/* It holds up to the next row's offset. */
struct unwind_row {
	uint32_t file_offset;
	uint32_t rule;
};

/* `rules` are struct unwind_rule, and `rows` are sorted. */
GBytes *unwind_table_pack(const struct arch *arch, const GArray *rules, const GArray *rows);

/* Whether a block from elsewhere is an unwind table. It must lie aligned. */
bool unwind_table_is_sound(GBytes *block);

/* As target_unwind_rule. An empty block has no rules. */
const struct unwind_rule *unwind_table_rule(GBytes *block, uint64_t file_offset);
