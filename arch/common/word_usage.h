/*
 * Finds what an instruction does with a register, on the machines whose instructions are one 32-bit
 * word each. A table gives the bit patterns, and which fields of each name registers.
 */
#pragma once

#include "arch/common/code.h"

/* Each of the last three is a set of five-bit register fields, by the bit at which each starts. */
struct usage_form {
	uint32_t mask, value;
	uint32_t reads, writes, spoils;
};

/* The first form that matches counts. Each table ends with one that has no mask. */
unsigned word_usage(const struct usage_form *form, struct machine_code code, unsigned number);
