/*
 * A term is a 64-bit number as a function of the registers and memory at a site. DWARF, calling
 * conventions, SDT operands and raw fetches all become terms, and fetch.h splits a term into what
 * the kernel reads and what is computed afterwards. A term made from an unknown one is unknown for
 * the same reason, so nothing in between has to check.
 */
#pragma once

#include "resolver/common/arena.h"
#include "resolver/plan/formula.h"

enum term_kind {
	TERM_UNKNOWN,	/* `text` says why */
	TERM_CONSTANT,	/* `number` */
	TERM_REGISTER,	/* `text`, as the kernel spells it */
	TERM_STATIC,	/* where a program's link address `number` is at run time */
	TERM_SYMBOL,	/* the address of the kernel's symbol `text` */
	TERM_LOAD,	/* `number` bytes at the address `left` */
	TERM_OPERATION, /* on `left` and `right` */
};

struct term {
	struct arena *arena;
	enum term_kind kind;
	enum operation operation;
	bool in_user_memory; /* of a load that the kernel must be told this about */
	unsigned weight;     /* the steps of its formula, at most */
	uint64_t number;
	const char *text;
	const struct term *left, *right;
};

const struct term *term_unknown(struct arena *arena, const char *why);
const struct term *term_constant(struct arena *arena, uint64_t number);
const struct term *term_static(struct arena *arena, uint64_t link_address);
const struct term *term_symbol(struct arena *arena, const char *name);

/* A NULL name stands for a register that a probe cannot read. */
const struct term *term_register(struct arena *arena, const char *name);

/* `size` is 1, 2, 4 or 8. */
const struct term *term_load(const struct term *address, unsigned size, bool in_user_memory);

const struct term *term_operate(enum operation operation, const struct term *left,
				const struct term *right);
const struct term *term_with(enum operation operation, const struct term *left, uint64_t right);
const struct term *term_add(const struct term *term, uint64_t number);
const struct term *term_extend(const struct term *term, unsigned bits, bool is_signed);

/* The bits that an extension keeps, or 0 for any other term. */
unsigned term_extension(const struct term *term);

/* Takes a term apart as `base + *offset`. */
const struct term *term_base(const struct term *term, int64_t *offset);

bool term_is_register(const struct term *term, const char *name);
bool term_uses_register(const struct term *term, const char *name);
