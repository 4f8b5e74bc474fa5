/* From a name in the tree to every copy of the functions that it means. */
#pragma once

#include "resolver/site/copy/copy.h"

/* At least one struct copy, ordered by image and address; ENOENT gives the nearest names. */
GArray *copies_select(GPtrArray *images, const char *name, GError **error);

/*
 * The same without the marks for forwarders and twins, which can take a walk through all the code.
 * A glob is not complete if it matches more than a plan could hold.
 */
GArray *copies_find(GPtrArray *images, const char *name, bool *is_complete, GError **error);

/* The same answer, without collecting them all. */
bool copies_exist(GPtrArray *images, const char *name, GError **error);
