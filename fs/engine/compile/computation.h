/* The part of a formula that tracefs cannot do, which the daemon works out from a hit's fetches. */
#pragma once

#include "resolver/plan/formula.h"

#include <glib.h>

enum computation_step_kind {
	COMPUTE_CONSTANT,
	COMPUTE_FETCH,
	COMPUTE_OPERATION,
};

struct computation_step {
	enum computation_step_kind kind;
	uint64_t operand; /* the constant, the fetch's index or the operation */
};

/* In postfix order, like a formula. */
struct computation {
	unsigned count;
	struct computation_step steps[];
};

/* Copies the steps; free it with g_free. */
struct computation *computation_new(const struct computation_step *steps, unsigned count);

/*
 * `inputs[i]` is the site's fetch i, extended to 64 bits by its own sign. Returns false where there
 * is no value. It runs for each event, so it allocates nothing.
 */
bool computation_run(const struct computation *computation, const uint64_t *inputs,
		     uint64_t *result);

/* The fetch that it hands on unchanged, or -1. The kernel can filter on such a value. */
int computation_as_fetch(const struct computation *computation);

/* The fetch to which it only adds a constant, or -1. A call's frame is usually such a sum. */
int computation_as_sum(const struct computation *computation, uint64_t *addend);
