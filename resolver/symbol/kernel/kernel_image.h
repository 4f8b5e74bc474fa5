/* vmlinux or one module as an image: its debug file, its BTF, and how to address its code. */
#pragma once

#include "resolver/symbol/image.h"

struct kernel;

struct kernel_image {
	struct image image;
	struct kernel *kernel; /* that it is a part of */
	struct image *vmlinux; /* for a module; else NULL */
	char *state;	       /* a module's row of module_rows */
	char *module_path;     /* under /lib/modules/RELEASE, or NULL */
	uint64_t text_start, text_end;
	const char *cut_at;	/* the kernel looks its names up without this suffix; or NULL */
	bool has_debug_symbols; /* with hidden addresses: the symbols are the debug file's */
	GHashTable *patched;	/* link addresses that the kernel rewrites; NULL until needed */
	GArray *memory, *section_starts; /* of live_code.c; likewise */

	struct btf *btf;
	bool btf_tried;
};

/* With no symbols yet. `vmlinux` is NULL for vmlinux itself. */
struct kernel_image *kernel_image_new(const struct resolver_options *options, const char *name,
				      struct image *vmlinux);

/* How much of a raw name comes before `cut_at`, which may be NULL. */
size_t length_before(const char *raw, const char *cut_at);

/* Where to look a variable up: a module also sees those that vmlinux does not keep to itself. */
const struct image *kernel_variable_owner(const struct image *image, const char *name);
