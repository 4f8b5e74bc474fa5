/* Sites for the runs of a line that pass none of Go's statement marks. */
#pragma once

#include "resolver/site/copy/outer_lines.h"

/*
 * `marks` has the statements of a line in an instance, or in the outer function itself, as sites.
 * This adds the further candidates that flow_once_per_run must choose among.
 */
void go_mark_other_ways(const struct outer_function *outer, Dwarf_Die *instance, unsigned line,
			uint8_t *marks);

/* For a line with no statement in the instance: marks its code if that is in one basic block. */
bool go_mark_unmarked_code(const struct outer_function *outer, Dwarf_Die *instance, unsigned line,
			   uint8_t *marks);
