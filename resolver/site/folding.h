/*
 * A compiler or a linker may fold functions whose code is the same into one. Its calls then reach a
 * probe on any of those twins, and only a record of who made a call can say whose it is.
 */
#pragma once

#include "resolver/site/position.h"

struct folding {
	GPtrArray *twins;    /* char, borrowed: their listed names */
	GPtrArray *suspects; /* the same of those that GCC may have folded with it */
	GPtrArray *aliases;  /* and of those at its address that may be twins, without DWARF */
	bool only_jumps;     /* to its twin */

	/* uint64_t: the return addresses of the calls that are known to be a twin's. */
	GArray *calls;
	/* A twin at its address is probed too and takes the rest, so `calls` are this copy's own.
	 */
	bool is_second;
};

void folding_free(struct folding *folding);

/* The copy that a symbol stands for, with its own description even where its code has a twin's. */
struct copy copy_of_symbol(struct image *image, const struct symbol *symbol);

/* Appends the copies (struct copy) that stand for a function of which GCC left no symbol. */
void folding_find_lost(struct image *image, const struct index_name *name, GArray *copies);

/* Whether two out-of-line copies at one address are functions whose calls may be told apart. */
bool folding_keeps_apart(const struct copy *first, const struct copy *second);

/* Sets `folding` in the copies that have twins. */
void folding_mark(GArray *copies);

/*
 * Has the positions of a copy with a `folding`, which are those from `first` on, leave out its
 * twins' calls as far as they can, and notes the twins. Only an entry or a return shows who called.
 */
void folding_review(struct survey *survey, const struct copy *copy, size_t first,
		    bool shows_caller);

/* Makes a twin's calls no events at the site of a position that `tells_callers`. */
void folding_bind(struct site *site, const struct pc_context *context,
		  const struct folding *folding);

/* "a, b and 3 more", as a new string. */
char *folding_names(const GPtrArray *names);
