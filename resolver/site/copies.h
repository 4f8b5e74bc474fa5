/* From a name in the tree to every copy of the functions that it means. */
#pragma once

#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/image.h"

/* Of the instructions that past_preamble skips, in bytes. */
#define LONGEST_PREAMBLE 128

struct folding;

struct copy {
	struct image *image;
	const char *function; /* as listed */
	uint64_t address;
	/* The symbol that holds it. Where the tables have none it is made up, perhaps of size 0. */
	struct symbol holder;
	const struct index_instance *instance; /* describes its code; or NULL without DWARF */
	/* Describes the function, where the code is a wrapper's or a twin's; otherwise NULL. */
	const struct index_instance *source;
	struct folding *folding; /* or NULL if it has no twins */
	bool is_inlined;
	/* A .part, a .cold, or the body inlined in a wrapper: calls reach it through another copy.
	 */
	bool is_continuation;
	bool is_unresolved; /* an IFUNC whose implementations were not found */
	bool is_wrapper;    /* it stands for the function that it wraps */
	bool is_forwarder;  /* every call of it goes on to another copy */
	bool is_folded;	    /* DWARF has no code under its name, so `instance` is a twin's */
	bool lacks_lines;   /* they are those of a continuation that it inlines */
};

/* At least one struct copy, ordered by image and address; ENOENT gives the nearest names. */
GArray *copies_select(GPtrArray *images, const char *name, GError **error);

/* The same answer, without collecting them all. */
bool copies_exist(GPtrArray *images, const char *name, GError **error);

/* Adds the names that have a copy which can be probed. They last as long as the image. */
void copies_list(struct image *image, GPtrArray *names);

bool is_glob(const char *name);

static inline struct copy *copies_get(GArray *copies, size_t index)
{
	return &g_array_index(copies, struct copy, index);
}

/* What describes the function, as an instance that may be NULL and as an entry. */
const struct index_instance *copy_source(const struct copy *copy);
bool copy_die(const struct copy *copy, Dwarf_Die *die);

/* Fills in the symbol that holds an address, or makes one up under `name`. False if it did that. */
bool holder_at(struct image *image, uint64_t address, const char *name, struct symbol *holder);

/* The out-of-line instance that holds an address, or NULL. */
const struct index_instance *instance_at(struct image *image, uint64_t address);

/*
 * Where a function starts, given where DWARF says that it does. On arm64 GCC leaves the landing pad
 * and the patchable entry out of its range.
 */
uint64_t start_with_padding(struct image *image, uint64_t start);

/* Skips what precedes a function's own code: a landing pad, a patchable entry, a tracer's hook. */
uint64_t past_preamble(struct image *image, uint64_t entry);

/* "vfs_write+0x1c", or "ksys_write+0x40 (inlined)", as a new string. */
char *copy_describe(const struct copy *copy, uint64_t address);

/* Whether a copy is what the text after `@` asks for. */
bool copy_matches(const struct copy *copy, const struct symbol *named, const char *qualifier);

/* The addresses (uint64_t) that an IFUNC can stand for; NULL for none, or for no IFUNC. */
GArray *ifunc_implementations(struct image *image, const struct symbol *symbol);
