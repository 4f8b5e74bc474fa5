/* What to probe instead of a kernel function that cannot be probed. */
#pragma once

#include "resolver/site/copy/copy.h"

/* A remedy for a copy whose symbol has an obstacle, as a new string. */
char *copy_alternatives(const struct copy *copy);
