/* Which library defines each function that a program imports. */
#pragma once

#include "resolver/symbol/image.h"

/* By raw name, a path within the image's root, or NULL if no library that was found has it. */
GHashTable *libraries_of_imports(const struct image *image);
