/* The top of the tree, and the life of the whole. */
#pragma once

#include "fs/tree/core/tree.h"

/* Borrows the probes and the parsers. With `explains`, refusals go to the caller's terminal too. */
struct tree *tree_new(struct probe_set *probes, struct parser_pool *parsers, bool explains);

/* Removes each probe that has a node, and the node. Close the set of probes first. */
void tree_remove_probes(struct tree *tree);

/* No thread may be left. */
void tree_free(struct tree *tree);
