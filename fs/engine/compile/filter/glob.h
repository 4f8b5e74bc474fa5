/* Matches a string that has not faulted against a glob. */
#pragma once

#include "fs/engine/compile/filter/outcome.h"
#include "fs/engine/compile/filter/side.h"

void emit_glob(struct comparison_code *comparison, const struct side *side, struct text glob,
	       struct outcomes outcomes);
