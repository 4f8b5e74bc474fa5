/* The direct calls of a function, from a table of all the calls in an image. */
#pragma once

#include "resolver/site/copy/copy.h"

struct incoming_call {
	struct image *image; /* of the caller */
	uint64_t from;
};

/*
 * Appends the calls and tail calls (struct incoming_call) of the out-of-line copies among `copies`.
 * In the kernel they can come from any module. Refuses if some image's code cannot be read, after
 * adding those of the others. The first question about an image decodes all its code.
 */
bool callers_find(GArray *copies, GArray *calls, GError **error);
