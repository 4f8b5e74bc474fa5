/* Compiles a filter's tree for one layout of the values, as far as a budget goes. */
#pragma once

#include "fs/engine/compile/filter/side.h"
#include "fs/filter/filter.h"

struct filter_budget {
	unsigned instructions;
	unsigned work; /* the instructions that the verifier walks, a loop's once for each round */
};

struct filter_coverage {
	bool can_reject;
	bool is_exact;
};

/* The code goes on at its end for an event that may pass. */
struct filter_coverage emit_logic(struct code *code, const struct filter *filter,
				  const struct event_sites *sites, struct filter_budget budget,
				  struct label rejected);
