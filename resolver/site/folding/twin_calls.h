/* Which of the calls to folded code were written as calls of which twin. */
#pragma once

#include "resolver/site/copy/copy.h"

/*
 * Fills in `folding->calls` of `count` copies at one address, of which the first has twins.
 * `jumpers` is from gcc_twins_find.
 */
void twin_calls_find(struct copy *copies, size_t count, const GPtrArray *jumpers);
