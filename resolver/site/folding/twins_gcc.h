/* The twins that GCC's -fipa-icf made, which it does not record. */
#pragma once

#include "resolver/site/folding/twins.h"

/* Adds twins and suspects, and to `jumpers` the symbols of the twins that only jump to the copy. */
void gcc_twins_find(const struct copy *copy, struct folding *folding, GPtrArray *jumpers);

/* Appends the copies (struct copy) that stand for a function of which GCC left no symbol. */
void gcc_find_lost(struct image *image, const struct index_name *name, GArray *copies);
