/* Finding the debug file that belongs to an image. */
#pragma once

#include "resolver/symbol/image.h"

struct search {
	struct image *image;
	char **folders;	     /* debugdir, then each /usr/lib/debug */
	const uint32_t *crc; /* of the file, for an image without a build id; or NULL */
	struct debug *found;
};

struct debug *search_debug_file(struct image *image);

/* Tries a path, unless the file has been found already. */
void search_try(struct search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);

void search_by_build_id(struct search *search);

/* Takes the image's own file if it holds DWARF. */
void search_within(struct search *search, int file);
