/* What is known of a copy's twins, and how to find those that have its address. */
#pragma once

#include "resolver/site/copy/copy.h"

/* The names (char) are as listed, and last as long as the image. */
struct folding {
	GPtrArray *twins;
	GPtrArray *suspects; /* GCC may have folded these with it */
	GPtrArray *aliases;  /* these have its address, and without DWARF may be twins */
	bool only_jumps;     /* to its twin */

	/* uint64_t: the return addresses of the calls that are known to be a twin's. */
	GArray *calls;
	/* A twin at its address is probed too and takes the rest: `calls` are this copy's own. */
	bool is_second;
};

struct folding *folding_new(void);
void folding_free(struct folding *folding);

/* Appends a name to one of the lists, unless it is there. */
void folding_add_name(GPtrArray *names, const char *name);

/* "a, b and more", as a new string. */
char *folding_names(const GPtrArray *names);

/* Whether two copies at one address are different functions in the source. */
bool are_twins(const struct copy *first, const struct copy *second);

/* Adds the twins and aliases among the other symbols at an out-of-line copy's address. */
void twins_by_symbol(const struct copy *copy, struct folding *folding);

/* Adds the names of the other functions that DWARF says start there. */
void twins_by_dwarf(const struct copy *copy, GPtrArray *twins);
