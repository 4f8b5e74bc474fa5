/* Which copies of a function only pass a call on to another, so that it is counted once. */
#pragma once

#include "resolver/site/copy/code_cache.h"

/* Sets `is_forwarder`, `is_continuation` and `lacks_lines` in copies that are sorted by address. */
void forwarding_mark(GArray *copies);

/* Whether an inlined copy only leads to another of `copies`. It is slow, so it is asked late. */
bool inlined_forwards(struct code_cache *cache, GArray *copies, const struct copy *copy);
