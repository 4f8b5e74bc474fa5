/*
 * What is kept of a target from one question about browsing to the next. A walk asks of every
 * function in turn, so no answer may cost as much as the whole target.
 */
#pragma once

#include "resolver/site/calls/call_scan.h"

struct browser {
	GPtrArray *images;	 /* the target's, borrowed */
	struct call_scan *scan;	 /* of a program; these two are NULL until needed */
	GHashTable *imports;	 /* as libraries_of_imports gives them */
	GHashTable *definitions; /* the text of types that have been shown */
	size_t definitions_size;
};

struct browser *browser_new(GPtrArray *images);
void browser_free(struct browser *browser);

/* The copies that a name means. It refuses a glob that matches too many to find them all. */
GArray *browser_copies(const struct browser *browser, const char *name, GError **error);
