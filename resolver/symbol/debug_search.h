/*
 * Debug information is often in a file of its own: from a -dbg package, beside the program, or on a
 * debuginfod server. A file from another build would give wrong addresses and values without any
 * error, so each candidate must match by its build id, or else by the checksum in the debug link.
 *
 * Each kind of image knows its own usual places, and offers them one by one.
 */
#pragma once

#include "resolver/common/options.h"
#include "resolver/symbol/dwarf/debug.h"

struct image;

struct debug_search {
	/* What is looked for; the members are those of `image`, which only `adopt` looks into. */
	const struct resolver_options *options;
	const char *name, *root, *build_id;
	bool in_kernel;
	bool is_local; /* nothing is downloaded, not even a dwz file */
	GHashTable *refused;
	struct image *image;
	bool (*adopt)(struct image *image, struct debug *debug, GError **error);
	const uint32_t *crc; /* of the file, for an image without a build id; or NULL */

	char **folders; /* those of debugdir, then each /usr/lib/debug */
	struct debug *found;
};

/* Sets `folders`. */
void search_begin(struct debug_search *search);

/* Tries the places that every kind of image has last. Returns the file that was found, or NULL. */
struct debug *search_end(struct debug_search *search, bool may_download);

/* Tries a path, unless the file has been found already. */
void search_try(struct debug_search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);

void search_by_build_id(struct debug_search *search);

/* Takes the image's own file if it holds DWARF. */
void search_within(struct debug_search *search, int file);
