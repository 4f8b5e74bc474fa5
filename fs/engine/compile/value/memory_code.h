/*
 * Compiles reads of memory, with the helper that suits the probe. Each takes its destination in R1,
 * its size in R2 and the address in R3.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/compile/value/compilation.h"

/* Reads all of it, or jumps to `fault`. A sleepable program waits for pages that are not there. */
void emit_read(struct code *code, const struct compilation *compilation, bool in_user_memory,
	       struct label fault);

/*
 * Reads up to a NUL, and no further than the size; puts a NUL in the last byte that it has read.
 * R0 is how many those are, or negative; for an empty string in user memory, most kernels give 0.
 * It never waits for a page.
 */
void emit_read_string(struct code *code, const struct compilation *compilation,
		      bool in_user_memory);

/* Makes an address of a computed number: a 32-bit program's addresses wrap around. */
void emit_wrap_address(struct code *code, const struct compilation *compilation,
		       enum bpf_register address);
