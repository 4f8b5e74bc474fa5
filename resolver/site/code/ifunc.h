/* The functions among which a GNU indirect function chooses. */
#pragma once

#include "resolver/symbol/image.h"

/* Their addresses (uint64_t); NULL if none is found, or if the symbol is no IFUNC. */
GArray *ifunc_implementations(struct image *image, const struct symbol *symbol);
