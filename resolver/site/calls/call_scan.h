/* The direct calls in a stretch of machine code, each with the function that it reaches. */
#pragma once

#include "resolver/site/code/pc_range.h"
#include "resolver/symbol/image.h"

/* What a call reaches. Its pointers last until the question has been answered. */
struct destination {
	struct image *image;	     /* NULL if it is in a library, which only `import` names */
	const struct symbol *symbol; /* NULL there too, and for a function that was stripped */
	uint64_t address;	     /* of the function's start in `image` */
	const char *import;	     /* its raw name, if the loader fills the address in; or NULL */
};

struct direct_call {
	uint64_t from;
	struct destination to;
	bool is_jump; /* out of the stretch: a tail call, unless it goes to a fragment */
};

struct call_scan {
	struct image *image;
	GArray *calls; /* struct direct_call */
	bool calls_pointers;
	bool jumps_indirectly; /* by a `switch`, or as a tail call through a pointer */

	struct linkage *linkage;
	GHashTable *stubs; /* what each address that is no function's has led to */
};

struct call_scan *call_scan_new(struct image *image);
void call_scan_free(struct call_scan *scan);
DEFINE_OWNED(call_scan, call_scan_free)

/* Adds to the scan's results. False if the code cannot be read. */
bool call_scan_range(struct call_scan *scan, struct pc_range range);

/* The code of a function, by its symbol alone. */
struct pc_range call_scan_extent(struct image *image, const struct symbol *function);

/* Refuses, saying why an image's code cannot be read and what to do. */
bool call_scan_refuse(struct image *image, GError **error);
