/* The names that a target's folder lists. */
#pragma once

#include "resolver/symbol/image.h"

/* Adds the names that have a copy which can be probed. They last as long as the image. */
void function_names_add(struct image *image, GPtrArray *names);
