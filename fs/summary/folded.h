/* Reads the text of `top` back as stacks, in an order that puts a frame's callees side by side. */
#pragma once

#include "resolver/common/owned.h"

#include <glib.h>

struct folded_row {
	unsigned __int128 sum; /* above 0 */
	const char *frames;    /* outermost first, each ending in a NUL */
	size_t size;
	size_t shared; /* how many bytes it starts with that the row before it does too */
};

struct folded {
	char *text;
	GArray *rows;
	unsigned __int128 total;
	GPtrArray *notices; /* the `#` lines */

	/* What is not among the rows. */
	size_t zero_rows;
	size_t negative_rows;
	unsigned __int128 negative_total; /* its magnitude */
	size_t unreadable_lines;	  /* without a number, or with one that no total can take */
};

struct folded *folded_parse(const char *top);
void folded_free(struct folded *folded);
DEFINE_OWNED(folded, folded_free)
