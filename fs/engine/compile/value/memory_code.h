/*
 * Compiles reads of memory, with the helper that suits the probe. Each takes its destination in R1,
 * its size in R2 and the address in R3.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/compile/value/compilation.h"

#define SMALLEST_PAGE 4096

enum memory {
	MEMORY_OF_PROGRAM, /* the probed one */
	MEMORY_OF_USER,
	MEMORY_OF_EITHER, /* the kernel's or the user's, as the address tells */
};

/* `is_from_task` if the address is computed from that of the current task. */
enum memory memory_of(const struct compilation *compilation, bool in_user_memory,
		      bool is_from_task);

/* Whether emit_read waits for pages that are not there. */
bool read_can_wait(const struct compilation *compilation, enum memory memory);

/* Reads all of it, or jumps to `fault`. */
void emit_read(struct code *code, const struct compilation *compilation, enum memory memory,
	       struct label fault);

/*
 * Reads up to a NUL, and no further than the size; puts a NUL in the last byte that it has read.
 * R0 is how many those are, or negative; for an empty string in user memory, most kernels give 0.
 * It never waits for a page.
 */
void emit_read_string(struct code *code, enum memory memory);

/* Makes an address of a computed number: a 32-bit program's addresses wrap around. */
void emit_wrap_address(struct code *code, const struct compilation *compilation, enum memory memory,
		       enum bpf_register address);

/* Where a string or an array is. */
static inline enum memory memory_of_field(const struct compilation *compilation,
					  const struct field *field)
{
	return memory_of(compilation, field->in_user_memory,
			 formula_uses_fact(field->address, HIT_FACT_TASK));
}
