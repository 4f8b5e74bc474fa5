/*
 * One function in the source can be in many places in the code: under its own symbol, in clones
 * (f.isra.0), in split-off pieces (f.part.0, f.cold), inlined in its callers, or in a C++ thunk or
 * Go wrapper. Each is a copy. A probe on the function has to consider them all.
 */
#pragma once

#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/image.h"

struct folding;

struct copy {
	struct image *image;
	const char *function; /* as listed */
	uint64_t address;
	/* The symbol around it. Where the tables have none it is made up, perhaps of size 0. */
	struct symbol symbol;
	const struct index_instance *instance; /* the DIE of its code; NULL without DWARF */
	/* The DIE of the function, where the code is a wrapper's or a twin's; otherwise NULL. */
	const struct index_instance *definition;
	struct folding *folding; /* or NULL if it has no twins */
	bool is_inlined;
	/* A .part, a .cold, or the body inlined in a wrapper: calls enter by another copy. */
	bool is_continuation;
	bool is_unresolved; /* an IFUNC whose implementations were not found */
	bool is_wrapper;    /* it stands for the function that it wraps */
	bool is_forwarder;  /* every call of it goes on to another copy */
	bool is_folded;	    /* DWARF has no code under its name, so `instance` is a twin's */
	bool lacks_lines;   /* they are those of a continuation that it inlines */
};

static inline struct copy *copies_get(GArray *copies, size_t index)
{
	return &g_array_index(copies, struct copy, index);
}

/* What DWARF has for the function itself: as an instance, which may be NULL, and as a DIE. */
const struct index_instance *copy_definition(const struct copy *copy);
bool copy_die(const struct copy *copy, Dwarf_Die *die);

/* The line that opens the function, or 0 if that is not known. */
unsigned copy_first_line(const struct copy *copy);

/* Where all callers of an out-of-line copy arrive. */
uint64_t copy_entry(const struct copy *copy);

/* "vfs_write+0x1c", or "ksys_write+0x40, inlined fdget", as a new string. */
char *copy_describe(const struct copy *copy, uint64_t address);

/* Whether a copy is what the text after `@` asks for. */
bool copy_matches(const struct copy *copy, const struct symbol *named, const char *qualifier);
