/* Identical code folding: finding the twins of all the copies of a name. */
#pragma once

#include "resolver/site/copy/copy.h"

/* Whether two out-of-line copies at one address are functions whose calls may be told apart. */
bool folding_keeps_apart(const struct copy *first, const struct copy *second);

/* Sets `folding` in the copies that have twins. They are sorted by address. */
void folding_mark(GArray *copies);
