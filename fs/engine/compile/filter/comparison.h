/* Compiles one comparison of a filter, whatever is on its two sides. */
#pragma once

#include "fs/engine/compile/filter/outcome.h"
#include "fs/engine/compile/filter/side.h"
#include "fs/filter/filter.h"

void emit_comparison(struct comparison_code *comparison, const struct event_sites *sites,
		     const struct filter *test, struct outcomes outcomes);
