/* The stack machine that DWARF expressions run on. */
#pragma once

#include "resolver/value/location/frame.h"

#define MAX_STACK 32

struct expression;

extern const char not_understood[];

/* DWARF's generic type is an address's size, and each operation decides its sign. */
struct stack_element {
	const struct term *term;
	unsigned bits;
	enum {
		SIGN_GENERIC,
		SIGN_UNSIGNED,
		SIGN_SIGNED
	} sign;
};

struct stack_machine {
	const struct frame_state *frame;
	const struct expression *expression;
	unsigned *steps; /* operations run so far, on all branches */
	struct stack_element stack[MAX_STACK];
	unsigned depth;
	bool is_value;	/* the top is the value itself, not its address */
	bool is_narrow; /* take generic operands to be 32 bits wide, where that matters */
	bool met_width; /* an operation came up for which it does */
	const char *failure;
};

/* After a failure the machine goes on with unknown terms. */
void machine_fail(struct stack_machine *machine, const char *why);
void machine_push(struct stack_machine *machine, const struct term *term);
void machine_push_element(struct stack_machine *machine, struct stack_element element);
struct stack_element machine_peek(struct stack_machine *machine, uint64_t index);
struct stack_element machine_pop(struct stack_machine *machine);

/* The bits above an element's width are left as they fall, until an operation depends on them. */
const struct term *element_exact(struct stack_element element, bool generic_is_signed);

/* `is_zero` gives 0 or 1. */
const struct term *term_choose(const struct term *is_zero, const struct term *if_zero,
			       const struct term *otherwise);

/* These two return false for an operation of another kind. */
bool machine_calculate(struct stack_machine *machine, const Dwarf_Op *operation);
bool machine_shuffle(struct stack_machine *machine, const Dwarf_Op *operation);
