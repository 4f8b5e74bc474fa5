/* Two of hostile.c's parsers: the settings of a span, and the path in `since`. */
#pragma once

#include "resolver/target/target.h"

/* The text is that of `match`, `args`, `filter`, `by` and `value` in turn, with `;` between. */
void feed_span_settings(struct target *program, const char *text);

/* The text follows the mount point of a tree that has `own/`, the program, and `links/1`. */
void feed_point_path(struct target *program, const char *text);
