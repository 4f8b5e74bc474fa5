/* A stack machine over the fetches of one hit. */
#include "fs/engine/compile/computation.h"

#include <string.h>

/* A static address is one step of a formula, and here the sum of two numbers. */
#define DEEPEST_STACK (FORMULA_MAX_STEPS + 1)

struct computation *computation_new(const struct computation_step *steps, unsigned count)
{
	struct computation *computation = g_malloc(sizeof(*computation) + count * sizeof(*steps));

	computation->count = count;
	memcpy(computation->steps, steps, count * sizeof(*steps));
	return computation;
}

bool computation_run(const struct computation *computation, const uint64_t *inputs,
		     uint64_t *result)
{
	uint64_t below[DEEPEST_STACK];
	uint64_t top = 0;
	unsigned depth = 0;

	for (unsigned i = 0; i < computation->count; i++) {
		const struct computation_step *step = &computation->steps[i];

		if (step->kind != COMPUTE_OPERATION) {
			below[depth++] = top;
			top = step->kind == COMPUTE_FETCH ? inputs[step->operand] : step->operand;
		} else if (!depth || !operation_apply(step->operand, below[--depth], top, &top)) {
			return false;
		}
	}
	*result = top;
	return true;
}

int computation_as_fetch(const struct computation *computation)
{
	if (computation->count == 1 && computation->steps[0].kind == COMPUTE_FETCH)
		return (int)computation->steps[0].operand;
	return -1;
}

int computation_as_sum(const struct computation *computation, uint64_t *addend)
{
	const struct computation_step *steps = computation->steps;

	if (computation->count != 3 || steps[0].kind != COMPUTE_FETCH ||
	    steps[1].kind != COMPUTE_CONSTANT || steps[2].operand != OPERATION_ADD)
		return -1;
	*addend = steps[1].operand;
	return (int)steps[0].operand;
}
