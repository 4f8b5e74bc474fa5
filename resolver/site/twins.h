/* What the files that find twins share. */
#pragma once

#include "resolver/site/folding.h"

/* Adds the names of the other functions that DWARF says start where an out-of-line copy does. */
void twins_described_at(const struct copy *copy, GPtrArray *twins);

/* Adds the twins and suspects that GCC made, and the symbols of those that jump to the copy. */
void gcc_twins_find(const struct copy *copy, struct folding *folding, GPtrArray *jumpers);

/* Fills in the calls of `count` copies at one address, of which the first has a `folding`. */
void twin_calls_find(struct copy *copies, size_t count, const GPtrArray *jumpers);

/* Returns whether the positions from `first` on now leave out the known calls of the copy's twins.
 */
bool twin_calls_leave_out(GArray *positions, size_t first, const struct folding *folding);

/* Appends a name that is not there yet. */
void names_add(GPtrArray *names, const char *name);
