/*
 * What a resolver is doing, in memory that another process can watch: `status` shows it, and a
 * parser that stops making steps is taken to hang.
 */
#pragma once

#include <limits.h>

/* It may change while it is read. */
struct progress {
	int steps; /* grows while long work gets somewhere; atomic */
	int percent;
	char indexing[PATH_MAX];     /* the image that `percent` is about, or "" */
	char kernel_debug[PATH_MAX]; /* the path in use, or "" */
};
