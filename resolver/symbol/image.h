/*
 * An image is one linked file of code: a program, a library, the kernel or a module. It joins that
 * file's symbols (elf/) with its debug information (dwarf/), and hides from site/ and value/ which
 * kind it is.
 *
 * Addresses are those of its symbols: link addresses in a program, run-time addresses in the
 * kernel.
 */
#pragma once

#include "arch/common/arch.h"
#include "resolver/common/options.h"
#include "resolver/common/refusal.h"
#include "resolver/plan/plan.h"
#include "resolver/plan/point.h"
#include "resolver/symbol/elf/symbols.h"

struct btf;
struct debug;
struct image;
struct debug_search;

struct image_ops {
	/* Offers the usual places of its debug file to search_try. */
	void (*search)(struct image *image, struct debug_search *search);
	/* Called with a debug file that matches; refuses one that is of no use. */
	bool (*adopt)(struct image *image, struct debug *debug, GError **error);
	/* Adds to what the search found, or failed to, from the image's own tables; may be NULL. */
	void (*supplement)(struct image *image);
	/* What to do to get debug information. */
	char *(*debug_remedy)(const struct image *image);

	bool (*read_code)(struct image *image, uint64_t address, size_t size, uint8_t *bytes);
	/* Why there can be no probe at an address within `holder`. */
	enum obstacle (*obstacle)(struct image *image, const struct symbol *holder,
				  uint64_t address);
	/* Spells the address for the kernel; `is_entry` if it stands for the holder's entry. */
	bool (*locate)(struct image *image, const struct symbol *holder, uint64_t address,
		       bool is_entry, struct site *site);
	const struct btf *(*btf)(struct image *image); /* may be NULL */
	void (*clear)(struct image *image);
};

/* The source names that have instances, by their hashes. */
struct instance_filter {
	GHashTable *hashes; /* NULL until there have been many searches */
	size_t names;	    /* that the image had */
	unsigned searches;
};

struct image {
	const struct image_ops *ops;
	const struct resolver_options *options;
	const struct arch *arch; /* NULL for a machine without a table */
	char *name;		 /* a program's path, "vmlinux" or a module's name */
	char *root;		 /* what its absolute paths are within; "" for this machine */
	char *build_id;		 /* or NULL */
	bool in_kernel;
	bool is_module;
	bool hides_addresses; /* kptr_restrict: they order the symbols, but are not the real ones */
	char *unusable;	      /* why it can be browsed but not probed, or NULL */
	struct symbols *symbols;
	const char *symbol_source;

	struct debug *debug; /* or NULL */
	GHashTable *refused; /* identity of each file that was no use, to why (or "") */
	bool searched, is_supplemented;
	char *table_problem; /* why Go's table cannot be read, and what to do; or NULL */

	/* What site/ works out on first use, and keeps. */
	GArray *local_calls;	   /* of code/local_calls.c, or NULL */
	GArray *call_edges;	   /* of calls/callers.c, or NULL; */
	uint32_t call_edge_ranges; /* and how many ranges DWARF had then */
	size_t plain_names; /* of instance_names.c: how many it had when none was an instance */
	struct instance_filter instance_filter;
};

/* `size` is that of a structure that begins with the image. Images are counted references. */
struct image *image_new(size_t size, const struct image_ops *ops,
			const struct resolver_options *options, const char *name);
struct image *image_ref(struct image *image);
void image_unref(struct image *image);
DEFINE_OWNED(image, image_unref)

/* Looks for a debug file unless it has one, as one may have been installed since. */
void image_search(struct image *image);

/* The debug file, indexed, or NULL if there is no DWARF. Searches only the first time. */
struct debug *image_dwarf(struct image *image);

/* The debug file if there is one on this machine, or NULL; and the same if it has DWARF, indexed.
 */
struct debug *image_local_debug(struct image *image);
struct debug *image_local_dwarf(struct image *image);

/* "kallsyms, DWARF from /usr/lib/debug/boot/vmlinux" */
char *image_source(struct image *image);

/* Why debug information that exists cannot be read, or not all of it, and what to do; or NULL. */
const char *image_dwarf_problem(struct image *image);

/* What to do to see all of its functions, as a new string; NULL if they are seen. */
char *image_debug_remedy(struct image *image);

/* Adds a line for each debug file that was ignored, or is missing a part. */
void image_notes(struct image *image, GPtrArray *notes);

/* Refuses with ENODATA, saying what was tried and what to install. */
bool image_refuse_without_dwarf(struct image *image, const char *purpose, GError **error);

/* Completes "NAME ...". */
const char *image_obstacle_text(enum obstacle obstacle);
