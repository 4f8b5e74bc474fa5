/* The calls that left no call instruction, because the compiler inlined them. */
#pragma once

#include "resolver/site/copy/copy.h"

struct inlined_call {
	const char *name; /* of the function that was inlined, as listed */
	unsigned caller;  /* its place in the array plus 1, or 0 for the instance itself */
	Dwarf_Die die;
};

/* All that lie within an instance, at any depth, each after its caller. It may be NULL. */
GArray *inlined_calls_in(struct image *image, const struct index_instance *instance);

/* The innermost whose code holds the address, or NULL. */
const struct inlined_call *inlined_call_at(struct image *image, GArray *calls, uint64_t address);

/* The one that the source of an inlined copy was called from, or NULL for the instance itself. */
const struct inlined_call *inlined_caller_of(GArray *calls, const struct copy *copy);

/* The out-of-line function that holds an address, as listed; NULL if it has no name. */
const char *function_name_at(struct image *image, uint64_t address);

/*
 * "a, b and 3 more": the out-of-line functions that hold the inlined copies among `copies`, at most
 * so many. A new string, or NULL if there are none.
 */
char *inlining_callers_text(GArray *copies, unsigned most);
