/* The stack machine that DWARF expressions run on. */
#pragma once

#include "resolver/value/frame.h"

#define MAX_STACK 32

extern const char not_understood[];

/* DWARF's generic type is an address's size, and each operation decides its sign. */
struct entry {
	const struct term *term;
	unsigned bits;
	enum {
		SIGN_GENERIC,
		SIGN_UNSIGNED,
		SIGN_SIGNED
	} sign;
};

struct machine {
	struct frame *frame;
	Dwarf_Attribute *attribute;
	unsigned *steps;
	struct entry stack[MAX_STACK];
	unsigned depth;
	bool is_value;	/* the top is the value itself, not its address */
	bool is_narrow; /* take generic operands to be 32 bits wide, where that matters */
	bool met_width;
	const char *failure;
};

/* After a failure the machine goes on with unknown terms. */
void machine_fail(struct machine *machine, const char *why);
void machine_push(struct machine *machine, const struct term *term);
void machine_push_entry(struct machine *machine, struct entry entry);
struct entry machine_peek(struct machine *machine, uint64_t index);
struct entry machine_pop(struct machine *machine);

/* The bits above an entry's width are left as they fall, until an operation depends on them. */
const struct term *entry_exact(struct entry entry, bool generic_is_signed);

/* `is_zero` gives 0 or 1. */
const struct term *term_choose(const struct term *is_zero, const struct term *if_zero,
			       const struct term *otherwise);

/* These two return false for an operation of another kind. */
bool machine_calculate(struct machine *machine, const Dwarf_Op *operation);
bool machine_shuffle(struct machine *machine, const Dwarf_Op *operation);
