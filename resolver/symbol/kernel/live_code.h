/* The running kernel's code, as /proc/kcore has it: relocated, patched, and with any breakpoints.
 */
#pragma once

#include "resolver/symbol/image.h"

/* Why an image's cannot be read, as a new string; NULL if it can. */
char *live_code_problem(const struct image *image);

bool live_code_read(struct image *image, uint64_t address, size_t size, uint8_t *bytes);

/* Where a function ends at the latest. In a module, kallsyms can make it span other sections. */
uint64_t live_code_end(struct image *image, const struct symbol *function);
