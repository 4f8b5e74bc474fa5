/* The functions that a graph follows only if they are asked for by their very names. */
#pragma once

#include "resolver/symbol/image.h"

/* Why not this one, as a literal that follows "left out, as"; or NULL. */
const char *why_unfollowed(const struct image *image, const struct symbol *function);
