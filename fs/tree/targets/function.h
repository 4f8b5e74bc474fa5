/* A function's folder, with line/ and offset/: the three places where probes are made. */
#pragma once

#include "fs/tree/core/node.h"

/* `lookup` and `list` for every kind that has a `target`. */
bool functions_lookup(struct node *folder, const char *name, struct child *child, GError **error);
bool functions_list(struct node *folder, struct listing *listing, GError **error);
