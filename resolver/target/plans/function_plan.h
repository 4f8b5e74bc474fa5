/*
 * The plan for a point of a function: site/ gives the addresses, and value/ binds `args` at each.
 */
#pragma once

#include "resolver/symbol/image.h"

/* `images` are struct image. */
struct plan *function_plan(GPtrArray *images, const char *name, const struct point *point,
			   const struct wanted_fields *wanted, GError **error);

/* An empty plan for sites in this image, with its source and notes; refuses a foreign program. */
struct plan *plan_for_image(struct image *image, GError **error);
