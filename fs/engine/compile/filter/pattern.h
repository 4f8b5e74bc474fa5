/* A glob as fnmatch reads it in the C locale: a row of sets of bytes, with stars between some. */
#pragma once

#include "fs/event/print.h"
#include "resolver/common/owned.h"

#include <glib.h>
#include <stdbool.h>

/* It matches one byte, which in a counted string can be a NUL. */
struct pattern_set {
	bool has[256];
	bool follows_star;
};

struct pattern {
	GArray *sets; /* struct pattern_set */
	bool ends_with_star;

	/* Where a star stands for the rest of the text, the pattern matches more than that does. */
	bool is_inexact;
};

/* Keeps at most so many sets. */
struct pattern *pattern_parse(struct text glob, bool is_counted, unsigned most);
void pattern_free(struct pattern *pattern);
DEFINE_OWNED(pattern, pattern_free)

/* The byte of a set that has just one, or else 0. */
unsigned char pattern_set_only(const struct pattern_set *set);
