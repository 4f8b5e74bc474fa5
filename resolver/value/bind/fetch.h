/* Turns terms into a site's fetches and formulas, within the kernel's limits. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/plan/term.h"
#include "resolver/value/common/pc_context.h"

#define FETCH_MAX_ELEMENTS 64

struct fetcher {
	struct site *site;
	const struct pc_context *context;
	bool uses_reserve;   /* the room for two short fetches that fields must leave */
	bool follows_narrow; /* see fetch_narrow_check */
	const char *why;     /* the last failure's reason */
	bool is_full;	     /* a fetch was turned down for lack of room in the site */
};

/*
 * The kernel reads 8 bytes for each pointer that it follows, so a 32-bit program's pointer in
 * memory leads to the right place only if 4 zero bytes come after it. Any other leads above 4 GiB,
 * and faults. This gives 1 where all such pointers in the term do lead there; NULL if it has none.
 */
const struct term *fetch_narrow_check(const struct pc_context *context, const struct term *term);

/* On failure these set `why`, and may leave fetches that the caller should drop. */

/* NULL on failure. */
struct formula *fetch_number(struct fetcher *fetcher, const struct term *term);

/* Fetches what lies at an address; `form` lacks the expression. Returns the index, or -1. */
int fetch_memory(struct fetcher *fetcher, const struct term *address, bool in_user_memory,
		 struct fetch form);

/* The same for an expression that is ready, which is copied. Equal fetches are shared. */
int fetch_add(struct fetcher *fetcher, const char *expression, struct fetch form);

void field_add_guard(struct field *field, unsigned fetch);
