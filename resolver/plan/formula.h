/*
 * A formula says how to get one 64-bit number at a hit, from the registers and the memory of the
 * thread that was stopped. It is a list of steps for a stack machine, in postfix order and without
 * jumps, so it is simple to check when it comes from a parser, and simple for the engine to
 *compile. `file->f_flags`, with `file` in register 5, is
 *
 *	REGISTER 5, CONSTANT 72, OPERATION ADD, LOAD 4
 *
 * A formula has no value if a load faults or an operation has none, as after a division by zero.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Of one value. Formulas that were joined are longer, but their stack is no deeper than this. */
#define FORMULA_MAX_STEPS 128

/* Each takes a left and a right number of 64 bits. */
enum operation {
	OPERATION_ADD,
	OPERATION_SUBTRACT,
	OPERATION_MULTIPLY,
	OPERATION_DIVIDE,
	OPERATION_DIVIDE_SIGNED,
	OPERATION_REMAINDER,
	OPERATION_REMAINDER_SIGNED,
	OPERATION_AND,
	OPERATION_OR,
	OPERATION_XOR,
	OPERATION_SHIFT_LEFT,
	OPERATION_SHIFT_RIGHT,
	OPERATION_SHIFT_RIGHT_SIGNED,
	OPERATION_REVERSE_BYTES, /* all eight of the left number, and then shifts right */
	OPERATION_EQUAL,
	OPERATION_LESS,
	OPERATION_LESS_SIGNED,
	OPERATION_MINIMUM,
	OPERATION_EXTEND, /* these two keep as many low bits as the right number says */
	OPERATION_EXTEND_SIGNED,
	OPERATION_BELOW,    /* the left number, but no value unless it is less than the right one */
	OPERATION_PROVIDED, /* the left number, but no value if the right one is 0 */
};

/* Defines each operation for all inputs. False where there is no value. */
bool operation_apply(enum operation operation, uint64_t left, uint64_t right, uint64_t *result);

/* What every hit has, wherever it is. */
enum hit_fact {
	HIT_FACT_TID,
	HIT_FACT_CPU,
	HIT_FACT_TIME,
	HIT_FACT_THREAD_POINTER, /* in a program, if its machine has no `pointer_register` */

	/* Of the current task. The ids are the host's. */
	HIT_FACT_PID,
	HIT_FACT_PPID,
	HIT_FACT_UID,
	HIT_FACT_GID,
	HIT_FACT_CGROUP, /* the address of its path, which only a string's whole formula can use */
	HIT_FACT_TASK,	 /* an address that is computed from this is one of the kernel's */
};

enum formula_step_kind {
	/* These push a number. An operand that is a name is an index in the site's `names`. */
	FORMULA_CONSTANT,
	FORMULA_REGISTER,   /* by its number on the plan's machine */
	FORMULA_STATIC,	    /* where this link address of the program is at run time */
	FORMULA_SYMBOL,	    /* the address of the kernel's symbol of that name */
	FORMULA_FIELD,	    /* the address of the contents of the tracepoint's field of that name */
	FORMULA_FIELD_SIZE, /* how many bytes those contents have at this hit */
	FORMULA_HIT,	    /* the enum hit_fact, as an event would give it */
	FORMULA_SAVED,	    /* by its index, a number that the beginning of this call saved */
	FORMULA_COMM,	    /* the address of the thread's name */

	/* These replace an address by the 1, 2, 4 or 8 bytes there, extended with zeros. */
	FORMULA_LOAD,	   /* in the address space of the probed code */
	FORMULA_USER_LOAD, /* in the thread's user memory */

	/* Replaces two numbers, of which the right one is on top, by the result. */
	FORMULA_OPERATION,
};

struct formula_step {
	enum formula_step_kind kind;
	uint64_t operand;
};

struct formula;

/* Copies at most FORMULA_MAX_STEPS steps, which must leave one number. */
struct formula *formula_new(const struct formula_step *steps, unsigned count);
void formula_free(struct formula *formula);

/*
 * For steps from elsewhere: NULL unless they are well formed. Whether their registers and names
 * exist depends on the plan, and is left to the caller.
 */
struct formula *formula_checked(const struct formula_step *steps, unsigned count);

const struct formula_step *formula_steps(const struct formula *formula, unsigned *count);

/* In these the formula may be NULL. */
bool formula_has_step(const struct formula *formula, enum formula_step_kind kind);
bool formula_uses_fact(const struct formula *formula, enum hit_fact fact);
struct formula *formula_copy(const struct formula *formula);

/* Takes two formulas that give 0 or 1, and gives 1 where both do. The first may be NULL. */
struct formula *formula_both(struct formula *first, struct formula *second);

/* Takes a formula that gives 0 or 1, and gives the other. */
struct formula *formula_not(struct formula *formula);
