/* The plan of a `graph`: that of `call` on the function, and on each callee that it follows. */
#pragma once

#include "resolver/symbol/image.h"

/* `images` are struct image. */
struct plan *graph_plan(GPtrArray *images, const char *name, const struct wanted_fields *wanted,
			GError **error);
