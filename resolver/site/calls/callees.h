/* The functions that a function calls directly, by its machine code. */
#pragma once

#include "resolver/site/calls/call_scan.h"
#include "resolver/site/copy/copy.h"

struct callee {
	/*
	 * Its symbol may be a clone, or a part (f.part.0) where the caller has inlined the start of
	 * f, or an IFUNC. It is never a fragment, and may have an obstacle.
	 */
	struct destination at;
	const char *name; /* as listed; NULL for a function that was stripped */
	bool is_called;
	bool is_tail_called; /* one or both of these */
	bool is_foreign;     /* it is not in the caller's image */
};

struct callees {
	GArray *list; /* struct callee, one for each destination, in the order of the code */
	bool calls_pointers;
	bool jumps_indirectly; /* by a `switch`, or as a tail call through a pointer */
	GStringChunk *names;
};

/*
 * Of one out-of-line copy, with its parts and cold fragments. A recursive function is its own
 * callee. A walk can share a scan of the image. Both refuse if the code cannot be read.
 */
struct callees *callees_of_symbol(struct call_scan *scan, const struct symbol *function,
				  GError **error);
struct callees *callees_of_copy(struct call_scan *scan, const struct copy *copy, GError **error);

void callees_free(struct callees *callees);
DEFINE_OWNED(callees, callees_free)

/* Appends the code (struct pc_range) of a copy, but for pieces that only its jumps lead to. */
void copy_code(const struct copy *copy, GArray *ranges);

/* Whether a call from that symbol's code only goes on to another piece of the same function. */
bool call_stays_within(const struct direct_call *call, const struct image *image,
		       const struct symbol *from);

/* Whether it is a jump to code without a symbol, which may as well be a cold fragment. */
bool call_may_stay_within(const struct direct_call *call, const struct symbol *from);
