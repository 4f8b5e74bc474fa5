/* From a name in the tree to every copy of the functions that it means. */
#pragma once

#include "resolver/symbol/debug.h"
#include "resolver/symbol/image.h"

struct copy {
	struct image *image;
	const char *function; /* as listed */
	uint64_t address;
	/* The symbol that holds it. Where the tables have none it is made up, perhaps of size 0. */
	struct symbol holder;
	const struct index_instance *instance; /* or NULL without DWARF */
	bool is_inlined;
	bool is_continuation; /* a .part or .cold: calls reach it through another copy */
	bool is_unresolved;   /* an IFUNC whose implementations were not found */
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

/* "vfs_write+0x1c", or "ksys_write+0x40 (inlined)", as a new string. */
char *copy_describe(const struct copy *copy, uint64_t address);

/* Whether a copy is what the text after `@` asks for. */
bool copy_matches(const struct copy *copy, const struct symbol *named, const char *qualifier);

/* The addresses (uint64_t) that an IFUNC can stand for; NULL for none, or for no IFUNC. */
GArray *ifunc_implementations(struct image *image, const struct symbol *symbol);
