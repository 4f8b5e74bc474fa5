/* Makes inline tables from a program's DWARF, or from Go's function table. */
#pragma once

#include "resolver/symbol/image.h"

/* Downloads nothing. Refuses with ENODATA if no window of the program can have inlined calls. */
GBytes *inline_read(struct image *image, uint64_t window, GError **error);
