/*
 * A term is a formula as a tree, which is the easier shape to build one in and to take one apart.
 * DWARF, calling conventions, SDT operands and raw fetches all become terms, and are simplified as
 * they are built. A term made from an unknown one is unknown for the same reason, so nothing in
 * between has to check. Terms never change, and live as long as their arena.
 */
#pragma once

#include "resolver/common/arena.h"
#include "resolver/plan/plan.h"

enum term_kind {
	TERM_UNKNOWN,	 /* `text` says why */
	TERM_CONSTANT,	 /* `number` */
	TERM_REGISTER,	 /* `number` */
	TERM_STATIC,	 /* where a program's link address `number` is at run time */
	TERM_SYMBOL,	 /* the address of the kernel's symbol `text` */
	TERM_FIELD,	 /* the address of the tracepoint's field `text` */
	TERM_FIELD_SIZE, /* how many bytes that field has */
	TERM_HIT,	 /* the enum hit_fact `number` */
	TERM_SAVED,	 /* what the beginning of the call saved under the index `number` */
	TERM_COMM,	 /* the address of the thread's name */
	TERM_LOAD,	 /* `number` bytes at the address `left` */
	TERM_OPERATION,	 /* on `left` and `right` */
};

struct term {
	struct arena *arena;
	enum term_kind kind;
	enum operation operation;
	bool in_user_memory; /* of a load */
	unsigned weight;     /* no less than the steps of its formula */
	uint64_t number;
	const char *text;
	const struct term *left, *right;
};

const struct term *term_unknown(struct arena *arena, const char *why);
const struct term *term_constant(struct arena *arena, uint64_t number);
const struct term *term_static(struct arena *arena, uint64_t link_address);
const struct term *term_symbol(struct arena *arena, const char *name);
const struct term *term_field(struct arena *arena, const char *name);
const struct term *term_field_size(struct arena *arena, const char *name);
const struct term *term_hit(struct arena *arena, enum hit_fact fact);
const struct term *term_saved(struct arena *arena, unsigned index);
const struct term *term_comm(struct arena *arena);

/* NO_REGISTER stands for one that a probe cannot read. */
const struct term *term_register(struct arena *arena, int number);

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

bool term_is_register(const struct term *term, uint64_t number);
bool term_uses_register(const struct term *term, uint64_t number);
bool term_uses_fact(const struct term *term, enum hit_fact fact);

/* A new formula for the site, to whose `names` it may add. NULL for an unknown term. */
struct formula *term_to_formula(const struct term *term, struct site *site);

/* One of the site's formulas, step for step. The term borrows the site's names. */
const struct term *term_of_formula(struct arena *arena, const struct formula *formula,
				   const struct site *site);
