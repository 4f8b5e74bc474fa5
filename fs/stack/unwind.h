/* Steps from a program's frame to its caller's, by a rule, in a copy of the thread's stack. */
#pragma once

#include "resolver/plan/unwind_rule.h"

#include <glib.h>
#include <stdbool.h>

/* The stack pointer follows those of enum unwound. */
#define UNWOUND_SP UNWOUND_REGISTERS
#define FRAME_REGISTERS (UNWOUND_SP + 1)

/*
 * One that is lost is 0. In a caller's frame the program counter is one less than the return
 * address, which can lie past the end of the function.
 */
struct frame_registers {
	uint64_t of[FRAME_REGISTERS];
};

/* A stretch of the program's memory. */
struct stack_piece {
	uint64_t address;
	size_t size;
	uint8_t bytes[];
};

struct stack_copy {
	GPtrArray *pieces; /* struct stack_piece */

	/* The thread's struct pt_regs, while the innermost frame is at hand; else NULL. */
	struct stack_piece *registers;
};

/* Which of a frame's registers has that DWARF number in a rule; or -1. */
int unwound_register(const struct unwind_rule *rule, unsigned number);

/* Those of an address that count, in the program that a rule is for. A signature takes the others.
 */
uint64_t unwind_address_bits(unsigned word_size);

/* For a call's or a signal's rule. Fails if the copy lacks something that is needed. */
bool unwind_step(const struct unwind_rule *rule, const struct stack_copy *copy,
		 struct frame_registers *frame);

/* Whether a thread began in the rule's frame. `outer` is the address that a step gave, or 0. */
bool unwind_is_outermost(const struct unwind_rule *rule, uint64_t outer);
