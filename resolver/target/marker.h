/* A program's SDT markers, which its folder lists beside its functions. */
#pragma once

#include "resolver/symbol/image.h"

bool is_marker_name(const char *name);

/* As target_lookup, target_info and target_plan. */
bool marker_lookup(struct image *image, const char *name, GError **error);
char *marker_info(struct image *image, const char *name, GError **error);
struct plan *marker_plan(struct image *image, const char *name, const struct point *point,
			 const struct wanted_fields *wanted, GError **error);
