/* Splits terms into the fetches of one site and the computations that follow them. */
#pragma once

#include "fs/engine/compile/computation.h"
#include "resolver/plan/term.h"

/* The kernel takes 128 arguments and 4,094 bytes a definition; the rest is left to command.c. */
#define SITE_MAX_FETCHES 120
#define SITE_MAX_FETCH_TEXT 3600

enum fetch_kind {
	FETCH_UNSIGNED,
	FETCH_SIGNED,
	FETCH_STRING,	   /* in the probed code's own address space */
	FETCH_USER_STRING, /* in user memory, seen from the kernel */
};

/* What tracefs calls a fetch argument: one thing that the kernel reads and records at a hit. */
struct fetch {
	/* Without name or type, such as "+8(%si)". For a tracepoint, the name of its field. */
	char *expression;
	enum fetch_kind kind;
	uint8_t size;	/* of a number: 1, 2, 4 or 8 */
	uint16_t count; /* elements of an array of numbers; 0 for a single one */
};

static inline bool fetch_is_string(const struct fetch *fetch)
{
	return fetch->kind == FETCH_STRING || fetch->kind == FETCH_USER_STRING;
}

/* An empty array of struct fetch, which owns their expressions. */
GArray *fetches_new(void);

struct fetcher {
	enum plan_kind kind;
	const struct arch *arch;
	const struct site *site;
	GArray *fetches;     /* those so far */
	bool uses_reserve;   /* the room that fields must leave for a site's condition */
	bool follows_narrow; /* see fetch_narrow_check */
	const char *why;     /* the last failure's reason */
	bool is_full;	     /* the last failure was for lack of room */
};

/*
 * The kernel reads 8 bytes for each pointer that it follows, so a 32-bit program's pointer in
 * memory leads to the right place only if 4 zero bytes come after it. Any other leads above 4 GiB,
 * and faults. This gives 1 where all such pointers in the term do lead there; NULL if it has none.
 */
const struct term *fetch_narrow_check(const struct arch *arch, const struct term *term);

/* Equal fetches are shared. On failure these set `why`, and may leave fetches to be dropped. */

/* NULL on failure. */
struct computation *fetch_number(struct fetcher *fetcher, const struct term *term);

/* Fetches what lies at an address; `form` lacks the expression. Returns the index, or -1. */
int fetch_memory(struct fetcher *fetcher, const struct term *address, bool in_user_memory,
		 struct fetch form);
