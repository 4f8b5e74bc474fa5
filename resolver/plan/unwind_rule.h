/*
 * How to get from a frame of a program to its caller's, as plain data. It is one row of DWARF's
 * call frame information, for only those registers that the rows of outer frames can need.
 * Registers have their DWARF numbers.
 *
 * On ppc64le a program's entry point jumps on with a link register of 0, and so is in no stack.
 * There, a saved return address of 0 marks the outermost frame.
 */
#pragma once

#include <stdint.h>

enum unwind_kind {
	UNWIND_UNKNOWN,	  /* the file does not say, or says what a rule cannot hold */
	UNWIND_OUTERMOST, /* a thread began here */
	UNWIND_CALL,
	UNWIND_SIGNAL, /* the outer frame was interrupted, so its address is no return address */
	UNWIND_KINDS,
};

enum unwound {
	UNWOUND_PC,
	UNWOUND_FRAME_POINTER, /* the first of the machine's `cfa_bases` */
	UNWOUND_BASE_POINTER,  /* the second */
	UNWOUND_LINK,	       /* only UNWIND_SIGNAL gives the link register a value */
	UNWOUND_REGISTERS,
};

enum saved_kind {
	SAVED_NOWHERE,	   /* its value is lost */
	SAVED_IN_REGISTER, /* in `base`, which is the register itself if it has not been changed */
	SAVED_AT_CFA,	   /* in memory, at the CFA + `offset` */
	SAVED_AT_REGISTER, /* in memory, at `base` + `offset` */
	SAVED_KINDS,
};

struct saved_register {
	uint8_t kind; /* enum saved_kind */
	uint8_t base;
	int32_t offset;
};

/*
 * The CFA, which is the outer frame's stack pointer, is `cfa_base` + `cfa_offset`. If it is
 * indirect, it is the word at that address + `cfa_addend`.
 */
struct unwind_rule {
	uint8_t kind;	   /* enum unwind_kind; the rest counts only for a call or a signal */
	uint8_t word_size; /* 4 in a 32-bit program */
	uint8_t cfa_base;
	uint8_t cfa_is_indirect;
	int32_t cfa_offset;
	int32_t cfa_addend;
	struct saved_register saved[UNWOUND_REGISTERS];
};
