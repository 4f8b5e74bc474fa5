/* Follows the path in `since` through the tree's own nodes, as the kernel would through the mount.
 */
#pragma once

#include "fs/probe/state/point_finder.h"
#include "fs/tree/core/tree.h"

struct point_finder point_path_finder(struct tree *tree);
