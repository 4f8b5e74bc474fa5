/* The files that only a graph's folder has: `follow` and `tree`. */
#pragma once

#include "fs/tree/core/node.h"

bool is_graph_file(const char *name);

/* For a probe's folder, and a name that is one of those. */
bool graph_files_lookup(struct node *folder, const char *name, struct child *child, GError **error);

void graph_files_list(const struct node *folder, struct listing *listing);
