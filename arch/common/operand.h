/*
 * An SDT marker describes each argument in the assembler's syntax, such as `-8(%rbp)` or `[sp,
 * 16]`. This is such an operand once parsed; each machine's table has the parser.
 */
#pragma once

#include "arch/common/arch.h"

#define OPERAND_MAX_SYMBOL 256

/* A register that is scaled, as in `(%rax,%rdx,4)` or `[x0, w1, sxtw 2]`. */
struct operand_index {
	int number;	/* or NO_REGISTER */
	unsigned bits;	/* how many of its low bits count */
	bool is_signed; /* they are extended by their sign */
	unsigned shift; /* to the left, after that */
};

/* The sum of a register, an index, a symbol's address and a number; or what lies there. */
struct operand {
	bool in_memory;
	int base;	/* or NO_REGISTER */
	unsigned shift; /* 8 for a register such as %ah */
	struct operand_index index;
	int64_t number;
	char symbol[OPERAND_MAX_SYMBOL]; /* or empty */
	bool is_from_got; /* the symbol stands for its distance from the global offset table */
};

/* False for what a probe cannot read, such as a floating-point register. */
bool operand_parse(const struct arch *arch, const char *text, struct operand *operand);

/* For the tables' own use. The first three move `*text` past what they accept. */
bool operand_skip(const char **text, const char *expected);
bool operand_number(const char **text, int64_t *number);
bool operand_register(const struct arch *arch, const char **text, int *number);
bool operand_parse_x86(const struct arch *arch, const char *text, struct operand *operand);

/* N if the name is the prefix and then a number N below the limit; otherwise NO_REGISTER. */
int numbered_register(const char *name, const char *prefix, unsigned limit);
