/* A flame graph, read back from its SVG. */
#pragma once

#include "resolver/common/owned.h"

#include <glib.h>

struct picture_frame {
	char *tooltip;
	char *label;
	char *fill; /* NULL if it is grey */
	double x;
	double y;
	double width;
};

struct picture {
	GArray *frames;
	GString *texts; /* the lines of text other than labels */
	size_t size;
};

/* Aborts unless the SVG is well-formed, and has no markup or script but flame_draw's own. */
struct picture *picture_draw(const char *top, const char *title, const char *unit);
void picture_free(struct picture *picture);
DEFINE_OWNED(picture, picture_free)
