/* Which function a symbol names, where its code may be shared with another. */
#pragma once

#include "resolver/site/copy/copy.h"

/* The copy that a symbol stands for. It has its own DIE even where its code has a twin's. */
struct copy copy_of_symbol(struct image *image, const struct symbol *symbol);
