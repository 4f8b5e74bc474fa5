/* A function's `info`. */
#pragma once

#include "resolver/symbol/image.h"

/* `images` are struct image. */
char *function_info(GPtrArray *images, const char *name, GError **error);
