/* The instructions that a toolchain puts before a function's own prologue. */
#pragma once

#include "resolver/symbol/image.h"

/* In bytes: the most that is_only_padding accepts, and the most that past_preamble skips. */
#define LONGEST_PADDING 32
#define LONGEST_PREAMBLE 128

/* Whether [start, end) holds only no-ops, of which the first may be a landing pad. */
bool is_only_padding(struct image *image, uint64_t start, uint64_t end);

/* Skips a landing pad (endbr64, bti), a patchable entry and a call to __fentry__. */
uint64_t past_preamble(struct image *image, uint64_t entry);

/*
 * On ppc64le, the distance from the function at `start` to its local entry point, which all callers
 * pass. 0 on other machines, and in the kernel, which finds its own functions' local entries.
 */
unsigned local_entry_offset(struct image *image, const struct symbol *symbol, uint64_t start);
