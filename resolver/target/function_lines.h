/* A function's `lines`. */
#pragma once

#include "resolver/symbol/image.h"

/* `images` are struct image. */
char *function_lines(GPtrArray *images, const char *name, GError **error);
