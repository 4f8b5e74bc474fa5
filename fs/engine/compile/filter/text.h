/* Reads and compares strings that are in the scratch and have not faulted. */
#pragma once

#include "fs/engine/compile/filter/outcome.h"
#include "fs/engine/compile/filter/side.h"
#include "fs/engine/compile/value/string_code.h"

/* Behind the values: room for a copy of a string that a loop may overrun. */
static inline int text_copy(const struct code *code)
{
	return IN_SCRATCH(values) + scratch_value_bytes(code->has_wide_scratch);
}

/* Room for FILTER_TABLE_BYTES, within reach of an instruction's offset. */
static inline int text_table(const struct code *code)
{
	return code->has_wide_scratch ? -scratch_lead(true)
				      : text_copy(code) + MOST_STRING_BYTES + 16;
}

/* What each round of a loop takes. */
#define ROUND_BYTES 8

unsigned text_longest(const struct side *side);

/* Whether it has a length of its own, and may hold NULs. Any other ends at its first. */
bool text_is_counted(const struct side *side);

/* Loads the address of its bytes, and the length that is recorded. */
void emit_text_address(struct code *code, const struct side *side, enum bpf_register to);
void emit_text_length(struct code *code, const struct side *side, enum bpf_register to);

/* Copies it to text_copy, and leaves its length in R8. Keeps R9. */
void emit_text_copy(struct code *code, const struct side *side, struct outcomes outcomes);

/* Jumps unless the bytes at R9 + `offset` are these. Keeps R8 and R9. */
void emit_expect_bytes(struct code *code, int offset, struct text bytes, struct label differ);

/* With its address in R9 and a recorded length of at least `length` in R8: does it end there? */
void emit_text_ends(struct code *code, unsigned length, struct outcomes outcomes);

/*
 * Makes the code leave a length in R8 to the daemon if a loop may not go so far. The longest left.
 */
unsigned emit_within_reach(struct comparison_code *comparison, unsigned longest,
			   struct outcomes outcomes);

/*
 * Ends a loop over R8 bytes, from 1 to `longest`, of which R3 were done before this round. Leaves
 * in R3 how far the last round went past the end.
 */
void emit_next_round(struct comparison_code *comparison, struct label round, unsigned longest);

/* These two do not ask whether a string was cut. */
void emit_text_is(struct code *code, const struct side *left, struct text right,
		  struct outcomes outcomes);
void emit_texts_equal(struct comparison_code *comparison, const struct side *left,
		      const struct side *right, struct outcomes outcomes);
