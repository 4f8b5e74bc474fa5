/* What the kernel is told of a node, and for how many seconds it may remember that. */
#pragma once

#include "fs/tree/core/node.h"

struct stat node_describe(struct node *node);
double node_attribute_lifetime(const struct node *node);
struct fuse_entry_param node_entry(struct node *node);
